// The symbols that programs call, one set for each row of the table and each of its types.
#include "comm/scalapack/dispatch.h"

// NOLINTBEGIN(bugprone-macro-parentheses,bugprone-reserved-identifier)
// Every argument of a Fortran routine is a pointer. A list of them starts with a comma to drop.
#define LIST(ARGUMENTS, X) WITHOUT_FIRST(~ARGUMENTS(X))
#define WITHOUT_FIRST(...) AFTER_FIRST(__VA_ARGS__)
#define AFTER_FIRST(first, ...) __VA_ARGS__
#define PARAMETER(name) , __typeof__(((FortranCall *)0)->name) name
#define VALUE(name) , name
#define FIELD(name) , .name = name
#define FROM_CALL(name) , call->name

// ScaLAPACK's smallest calls take a third of a microsecond, so they are passed on by one jump.
// Fortran compilers spell a routine's name in several ways.
#define DEFINE_ENTRY(symbol, SYMBOL, element, id, ARGUMENTS, count, least)                         \
    void symbol##_(LIST(ARGUMENTS, PARAMETER));                                                    \
    static Entry symbol##_entry;                                                                   \
    static void forward_##symbol(void *routine, const FortranCall *call)                           \
    {                                                                                              \
        ((__typeof__(&symbol##_))routine)(LIST(ARGUMENTS, FROM_CALL));                             \
    }                                                                                              \
    __attribute__((noinline)) static void dispatch_##symbol(LIST(ARGUMENTS, PARAMETER))            \
    {                                                                                              \
        dispatch(&symbol##_entry, &(FortranCall){id, element, #symbol, count ARGUMENTS(FIELD)},    \
                 least, forward_##symbol);                                                         \
    }                                                                                              \
    void symbol##_(LIST(ARGUMENTS, PARAMETER))                                                     \
    {                                                                                              \
        if (!symbol##_entry.is_known)                                                              \
            dispatch_learn(&symbol##_entry, #symbol "_", __builtin_return_address(0));             \
        __typeof__(&symbol##_) direct = (__typeof__(&symbol##_))symbol##_entry.for_small_calls;    \
        (direct && count < (least) ? direct : dispatch_##symbol)(LIST(ARGUMENTS, VALUE));          \
    }                                                                                              \
    __attribute__((alias(#symbol "_"))) __typeof__(symbol##_) symbol, symbol##__, SYMBOL, SYMBOL##_;

#define REAL_TYPES(name, NAME, ...)                                                                \
    DEFINE_ENTRY(ps##name, PS##NAME, GRIDMUL_FLOAT32, ROUTINE_##NAME, __VA_ARGS__)                 \
    DEFINE_ENTRY(pd##name, PD##NAME, GRIDMUL_FLOAT64, ROUTINE_##NAME, __VA_ARGS__)
#define COMPLEX_TYPES(name, NAME, ...)                                                             \
    DEFINE_ENTRY(pc##name, PC##NAME, GRIDMUL_COMPLEX64, ROUTINE_##NAME, __VA_ARGS__)               \
    DEFINE_ENTRY(pz##name, PZ##NAME, GRIDMUL_COMPLEX128, ROUTINE_##NAME, __VA_ARGS__)
#define ALL_TYPES(...) REAL_TYPES(__VA_ARGS__) COMPLEX_TYPES(__VA_ARGS__)

#define DEFINE_ROUTINE(name, NAME, TYPES, ARGUMENTS, sizes_of, terms, least, gains)                \
    TYPES(name, NAME, ARGUMENTS, terms, least)

ROUTINE_TABLE(DEFINE_ROUTINE)
// NOLINTEND(bugprone-macro-parentheses,bugprone-reserved-identifier)
