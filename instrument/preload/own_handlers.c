// Notices when one of the program's own error handlers runs. MPICH 5 then reports success for the
// call that failed, and the wrapper would trust its arguments.
#include <mpi.h>
#include <stdatomic.h>
#include <stddef.h>

#include "instrument/profile/routine.h"

// Every kind of handler takes pointers only: the object, the code, and what the library adds.
typedef void (*Handler)(void *object, void *code, void *first_extra, void *second_extra);

enum { MOST_HANDLERS = 16 };
static _Atomic Handler handlers[MOST_HANDLERS];

// clang-format off
#define EACH_NUMBER(each)                                                                          \
    each(0) each(1) each(2) each(3) each(4) each(5) each(6) each(7)                                \
    each(8) each(9) each(10) each(11) each(12) each(13) each(14) each(15)
#define RELAY(number)                                                                              \
    static void relay_##number(void *object, void *code, void *first_extra, void *second_extra)    \
    {                                                                                              \
        call_in_progress.failed = true;                                                            \
        handlers[number](object, code, first_extra, second_extra);                                 \
    }
#define RELAY_NAME(number) relay_##number,
EACH_NUMBER(RELAY)
static const Handler RELAYS[MOST_HANDLERS] = {EACH_NUMBER(RELAY_NAME)};
// clang-format on

static Handler relay_for(Handler handler)
{
    for (int number = 0; number < MOST_HANDLERS && handler; number++) {
        Handler holder = NULL;
        if (atomic_compare_exchange_strong(&handlers[number], &holder, handler) ||
            holder == handler || RELAYS[number] == handler)
            return RELAYS[number];
    }
    return handler;
}

#define CREATE(prefix, Object)                                                                     \
    EXPORTED int prefix##_##Object##_create_errhandler(                                            \
        MPI_##Object##_errhandler_function *function, MPI_Errhandler *made)                        \
    {                                                                                              \
        static Callee routine = {.name = "MPI_" #Object "_create_errhandler"};                     \
        return ((int (*)(Handler, MPI_Errhandler *))next_function(&routine, ENTRY_##prefix))(      \
            relay_for((Handler)(AnyFunction)function), made);                                      \
    }

CREATE(MPI, Comm)
CREATE(PMPI, Comm)
CREATE(MPI, Win)
CREATE(PMPI, Win)
CREATE(MPI, File)
CREATE(PMPI, File)
