#include "instrument/preload/endings.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>

#include "instrument/base/text.h"
#include "instrument/code/objects.h"
#include "instrument/pmpi/call.h"
#include "instrument/preload/watcher.h"

static Capture crash;

static struct {
    int number;
    Ending ending;
    struct sigaction earlier;
} signals[] = {
    {SIGTERM, .ending = {"it was stopped by SIGTERM", false, NULL}},
    {SIGINT, .ending = {"it was stopped by SIGINT", false, NULL}},
    {SIGXCPU, .ending = {"reached its CPU time limit", true, NULL}},
    {SIGSEGV, .ending = {"crashed with SIGSEGV", true, &crash}},
    {SIGBUS, .ending = {"crashed with SIGBUS", true, &crash}},
    {SIGFPE, .ending = {"crashed with SIGFPE", true, &crash}},
    {SIGILL, .ending = {"crashed with SIGILL", true, &crash}},
    {SIGABRT, .ending = {"crashed with SIGABRT", true, &crash}},
};

static void on_signal(int number, siginfo_t *details, void *context);

static int really_sigaction(int number, const struct sigaction *action, struct sigaction *earlier)
{
    return ((__typeof__(&sigaction))next_definition("sigaction"))(number, action, earlier);
}

static bool is_watched(int number)
{
    struct sigaction present;
    return really_sigaction(number, NULL, &present) == 0 && present.sa_sigaction == on_signal;
}

static int index_of(int number)
{
    int index = 0;
    while (signals[index].number != number)
        index++;
    return index;
}

// Afterwards the signal takes the course that it would have taken without the profiler.
static void on_signal(int number, siginfo_t *details, void *context)
{
    static atomic_flag captured = ATOMIC_FLAG_INIT;
    int error = errno, index = index_of(number);
    const struct sigaction *earlier = &signals[index].earlier;
    // Otherwise a later handler of the program's is passing the signal on, and may go on too.
    bool is_the_handler = is_watched(number);
    if (is_the_handler) {
        if (signals[index].ending.capture && !atomic_flag_test_and_set(&captured))
            capture_take(&crash, context);
        watcher_report_ending(&signals[index].ending);
        really_sigaction(number, earlier, NULL);
        // A fault comes again by itself, with its address.
        if (details->si_code <= 0 || !signals[index].ending.capture)
            raise(number);
    } else if (earlier->sa_handler != SIG_DFL) {
        earlier->sa_sigaction(number, details, context);
    }
    errno = error;
}

// Many programs handle a signal only if nobody else does, so they are shown what was there before.
EXPORTED int wrap_sigaction(int number, const struct sigaction *action,
                            struct sigaction *earlier) __asm__("sigaction");
int wrap_sigaction(int number, const struct sigaction *action, struct sigaction *earlier)
{
    int outcome = really_sigaction(number, action, earlier);
    if (outcome == 0 && earlier && earlier->sa_sigaction == on_signal)
        *earlier = signals[index_of(number)].earlier;
    return outcome;
}

static sighandler_t change_handler(const char *function, int number, sighandler_t handler)
{
    sighandler_t earlier = ((__typeof__(&signal))next_definition(function))(number, handler);
    return (AnyFunction)earlier == (AnyFunction)on_signal
               ? signals[index_of(number)].earlier.sa_handler
               : earlier;
}

#define WRAP_SIGNAL(name)                                                                          \
    EXPORTED sighandler_t wrap_##name(int number, sighandler_t handler) __asm__(#name);            \
    sighandler_t wrap_##name(int number, sighandler_t handler)                                     \
    {                                                                                              \
        return change_handler(#name, number, handler);                                             \
    }

WRAP_SIGNAL(signal)
// The headers turn `signal` into this in strict ISO C.
WRAP_SIGNAL(__sysv_signal)

// A runtime's handler prints a backtrace and ends the process. The program's own may do anything.
static bool ends_the_process(const struct sigaction *action)
{
    Dl_info place;
    void *address;
    memcpy(&address, &action->sa_handler, sizeof address);
    return action->sa_handler == SIG_DFL ||
           (dladdr(address, &place) && object_is_runtime(place.dli_fname));
}

void endings_watch(void)
{
    static char stack[1 << 16];
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    stack_t present;
    if (sigaltstack(NULL, &present) == 0 && present.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigfillset(&action.sa_mask);
    for (int i = 0; i < COUNT_OF(signals); i++)
        if (really_sigaction(signals[i].number, NULL, &signals[i].earlier) == 0 &&
            ends_the_process(&signals[i].earlier))
            really_sigaction(signals[i].number, &action, NULL);
}

void endings_unwatch(void)
{
    for (int i = 0; i < COUNT_OF(signals); i++)
        if (is_watched(signals[i].number))
            really_sigaction(signals[i].number, &signals[i].earlier, NULL);
}

static int abort_job(Entry entry, const void *caller, MPI_Comm comm, int code)
{
    static Callee routine = {.name = "MPI_Abort", .kind = KIND_MANAGEMENT};
    static Label reason;
    static Ending ending = {reason.text, true, NULL};
    if (!call_in_progress.routine && ledger.counting && ledger_may_lock()) {
        MpiCall call;
        call_open(&call, &routine);
        ledger_lock();
        call_start(&call, caller, (Partner){.need = NEEDS_NOBODY});
    }
    reason = label("called MPI_Abort with code %d", code);
    watcher_report_ending(&ending);
    return ((int (*)(MPI_Comm, int))next_function(&routine, entry))(comm, code);
}

EXPORTED int MPI_Abort(MPI_Comm comm, int code)
{
    return abort_job(ENTRY_MPI, __builtin_return_address(0), comm, code);
}

EXPORTED int PMPI_Abort(MPI_Comm comm, int code)
{
    return abort_job(ENTRY_PMPI, __builtin_return_address(0), comm, code);
}
