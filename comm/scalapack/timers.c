// Functions that the drop-in only times, for its report: ScaLAPACK's drivers, and the start of MPI.
#include "comm/scalapack/dispatch.h"
#include "comm/scalapack/host.h"
#include "comm/scalapack/symbols.h"
#include "instrument/tally/tally.h"

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses,bugprone-reserved-identifier)
// Every argument is a word, and no driver has more than 40 with the lengths of its strings. The
// caller removes the arguments, so passing on words that it did not give does no harm.
#define TEN(X, tens) X(tens##0), X(tens##1), X(tens##2), X(tens##3), X(tens##4), X(tens##5), X(tens##6), X(tens##7), X(tens##8), X(tens##9)
#define WORDS(X) TEN(X, a), TEN(X, b), TEN(X, c), TEN(X, d)
#define PARAMETER(name) void *name
#define VALUE(name) name
// clang-format on

typedef void (*Driver)(WORDS(PARAMETER));

// A question about workspace is no call worth counting.
static void time_driver(const char *name, Driver driver, int lwork, WORDS(PARAMETER))
{
    void *const words[] = {WORDS(VALUE)};
    bool counts = tally_is_wanted() && (lwork == 0 || *(const int *)words[lwork - 1] != -1);
    Timing timing;
    if (counts)
        tally_begin(&timing, name, true);
    driver(WORDS(VALUE));
    if (counts)
        tally_end(&timing, NULL, 0);
}

#define DEFINE_TIMER(symbol, element, lwork)                                                       \
    static void enter_##symbol(WORDS(PARAMETER))                                                   \
    {                                                                                              \
        static Entry entry;                                                                        \
        if (!entry.is_known)                                                                       \
            dispatch_learn(&entry, #symbol "_", __builtin_return_address(0));                      \
        time_driver(#symbol, (Driver)dispatch_scalapack(&entry, #symbol, "it is a driver"), lwork, \
                    WORDS(VALUE));                                                                 \
    }                                                                                              \
    EXPORT_FORTRAN(enter_##symbol, symbol, HIDDEN)
#define DEFINE_DRIVER(name, symbols, lwork) EACH_SYMBOL(EACH_##symbols, DEFINE_TIMER, lwork)
DRIVER_TABLE(DEFINE_DRIVER)

// Fortran's bindings call the names that start with P. These can be linked against, which keeps
// --as-needed from dropping the library from a C program that calls no p?gemm.
#define DEFINE_START(name)                                                                         \
    static int enter_##name(int *argc, char ***argv, int required, int *provided)                  \
    {                                                                                              \
        tally_start_clock();                                                                       \
        __typeof__(&enter_##name) next;                                                            \
        *(void **)&next =                                                                          \
            host_routine(&(Host){.scope = host_scope(__builtin_return_address(0))}, #name);        \
        return next(argc, argv, required, provided);                                               \
    }                                                                                              \
    EXPORT(enter_##name, name, LINKABLE)
DEFINE_START(MPI_Init)
DEFINE_START(MPI_Init_thread)
DEFINE_START(PMPI_Init)
DEFINE_START(PMPI_Init_thread)
// NOLINTEND(bugprone-macro-parentheses,bugprone-reserved-identifier)
