// The functions that programs call, one for each row of the table and each of its types.
#include "comm/scalapack/dispatch.h"
#include "comm/scalapack/symbols.h"

// NOLINTBEGIN(bugprone-macro-parentheses,bugprone-reserved-identifier)
// A list of arguments starts with a comma to drop.
#define LIST(ARGUMENTS, X) WITHOUT_FIRST(~ARGUMENTS(X))
#define WITHOUT_FIRST(...) AFTER_FIRST(__VA_ARGS__)
#define AFTER_FIRST(first, ...) __VA_ARGS__
#define PARAMETER(name) , __typeof__(((FortranCall *)0)->name) name
#define VALUE(name) , name
#define FIELD(name) , .name = name
#define FROM_CALL(name) , call->name
#define CALL(symbol, element, id, routine_id, ARGUMENTS)                                           \
    &(FortranCall)                                                                                 \
    {                                                                                              \
        id, routine_id, element, #symbol ARGUMENTS(FIELD)                                          \
    }

// ScaLAPACK's smallest calls take a third of a microsecond, so they are passed on by one jump.
#define DEFINE_ENTRY(symbol, element, id, routine_id, version, ARGUMENTS, least)                   \
    static void enter_##symbol(LIST(ARGUMENTS, PARAMETER));                                        \
    static Entry symbol##_entry;                                                                   \
    static void forward_##symbol(void *routine, const FortranCall *call)                           \
    {                                                                                              \
        ((__typeof__(&enter_##symbol))routine)(LIST(ARGUMENTS, FROM_CALL));                        \
    }                                                                                              \
    __attribute__((noinline)) static void dispatch_##symbol(LIST(ARGUMENTS, PARAMETER))            \
    {                                                                                              \
        dispatch(&symbol##_entry, CALL(symbol, element, id, routine_id, ARGUMENTS), least,         \
                 forward_##symbol);                                                                \
    }                                                                                              \
    static void enter_##symbol(LIST(ARGUMENTS, PARAMETER))                                         \
    {                                                                                              \
        if (!symbol##_entry.is_known)                                                              \
            dispatch_learn(&symbol##_entry, #symbol "_", __builtin_return_address(0));             \
        __typeof__(&enter_##symbol) direct =                                                       \
            (__typeof__(&enter_##symbol))symbol##_entry.for_small_calls;                           \
        bool is_small = call_sizes(CALL(symbol, element, id, routine_id, ARGUMENTS),               \
                                   (int64_t[SIZE_COUNT]){0}) < (least);                            \
        (direct && (is_small || dispatch_is_bypassed()) ? direct : dispatch_##symbol)(             \
            LIST(ARGUMENTS, VALUE));                                                               \
    }                                                                                              \
    EXPORT_FORTRAN(enter_##symbol, symbol, version)

// Gives LINKABLE for gemm, and HIDDEN for every other name.
#define VERSION_OF_gemm ~, LINKABLE
#define SECOND(first, second, ...) second
#define VERSION(...) SECOND(__VA_ARGS__, HIDDEN, ~)

#define DEFINE_FUNCTION(name, symbols, routine, ARGUMENTS, rule, least)                            \
    EACH_SYMBOL(EACH_##symbols, DEFINE_ENTRY, FUNCTION_##name, routine,                            \
                VERSION(VERSION_OF_##name), ARGUMENTS, least)
FUNCTION_TABLE(DEFINE_FUNCTION)
// These two share the row of the real ones, but take one more argument.
COMPLEX_TYPES(pcgesvd, pzgesvd, DEFINE_ENTRY, FUNCTION_gesvd, GESVD, HIDDEN,
              COMPLEX_GESVD_ARGUMENTS, 1 << 20)
// NOLINTEND(bugprone-macro-parentheses,bugprone-reserved-identifier)
