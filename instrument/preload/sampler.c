#include "instrument/preload/sampler.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "instrument/base/json.h"
#include "instrument/code/objects.h"
#include "instrument/code/unwinder.h"
#include "instrument/preload/guest.h"
#include "instrument/preload/main_thread.h"
#include "instrument/profile/libraries.h"
#include "instrument/profile/samples.h"
#include "instrument/profile/timekeeping.h"
#include "instrument/region.h"

// glibc keeps this signal for itself, to pass setuid on to every thread. It lets no program handle,
// block or wait for it, so samples can never be taken for one of the program's signals.
enum { SAMPLE_SIGNAL = 33, PERIOD_NS = 2000000 };
enum { CAPTURE_WANTED, CAPTURE_BUSY, CAPTURE_READY };

// The kernel's form of struct sigaction.
typedef struct {
    void (*handler)(int number, siginfo_t *details, void *context);
    unsigned long flags, rest[2];
} Action;

static Action glibc_action;
static const char *missing_reason = "the profiler could not start its thread";
static bool timers_are_safe;
static uintptr_t program_begin, program_end;
static Capture capture; // of a thread other than the main one
static atomic_int capture_state;
static _Atomic uintptr_t latest_address;
static _Atomic double latest_time;

static void count_sample(uintptr_t address, double seconds)
{
    samples_add(address, seconds, on_main_thread, on_main_thread && !parallel_is_open());
    if (on_main_thread) {
        ledger_note_sample(seconds);
        latest_address = address;
        latest_time = clock_now();
    }
}

static void on_sample(int number, siginfo_t *details, void *context)
{
    if (details->si_code == SI_TKILL) {
        glibc_action.handler(number, details, context);
        return;
    }
    if (!ledger.counting || ledger_is_paused())
        return;
    int error = errno, wanted = CAPTURE_WANTED;
    uintptr_t address = context_registers(context).address;
    bool in_executable = address >= program_begin && address < program_end;
    int periods = 1 + (details->si_code == SI_TIMER ? details->si_overrun : 0);
    if (!call_in_progress.routine)
        count_sample(address, 1e-9 * PERIOD_NS * periods);
    if (on_main_thread) {
        main_thread_sample(context, in_executable);
    } else if (!in_executable && !call_in_progress.routine &&
               atomic_compare_exchange_strong(&capture_state, &wanted, CAPTURE_BUSY)) {
        capture_take(&capture, context);
        capture_state = CAPTURE_READY;
    }
    errno = error;
}

// Older kernels fire CPU timers from the clock's interrupt, and so also within a system call.
static bool kernel_defers_timers(void)
{
#if defined(__x86_64__)
    enum { FIRST_RELEASE = 509 };
#else
    enum { FIRST_RELEASE = 519 };
#endif
    struct utsname system;
    char *minor;
    uname(&system);
    long major = strtol(system.release, &minor, 10);
    return 100 * major + strtol(minor + (*minor == '.'), NULL, 10) >= FIRST_RELEASE;
}

static bool change_action(int number, const Action *action, Action *earlier)
{
    return syscall(SYS_rt_sigaction, number, action, earlier, sizeof(uint64_t)) == 0;
}

static bool take_signal(void)
{
    Action urgent = {0};
    if (!change_action(SAMPLE_SIGNAL, NULL, &glibc_action) || !(glibc_action.flags & SA_SIGINFO))
        return false;
    // A program's alternate stack may be too small or long gone. But Go's stacks have no room for a
    // handler, and its runtime shows in how it handles SIGURG.
    change_action(SIGURG, NULL, &urgent);
    Action own = glibc_action;
    own.handler = on_sample;
    own.flags = (own.flags & ~(unsigned long)SA_ONSTACK) | (urgent.flags & SA_ONSTACK) | SA_RESTART;
    return change_action(SAMPLE_SIGNAL, &own, NULL);
}

// An event whose signal finds the queue full sends SIGIO instead, which ends the process.
static bool signals_have_room(void)
{
    struct rlimit queue;
    return getrlimit(RLIMIT_SIGPENDING, &queue) == 0 && queue.rlim_cur >= 1024;
}

void sampler_start(void)
{
    json_t *objects = objects_describe();
    const json_t *program = object_at(objects, getauxval(AT_ENTRY));
    program_begin = (uintptr_t)get_count(program, "begin");
    program_end = (uintptr_t)get_count(program, "end");
    json_decref(objects);
    main_thread_adopt();
    timers_are_safe = kernel_defers_timers();
    if (!timers_are_safe && !signals_have_room())
        missing_reason = "too few signals may be queued; see ulimit -i";
    else
        missing_reason = take_signal() ? NULL : "the C library has no signal to spare";
}

static bool start_timer(pid_t thread, timer_t *timer)
{
    // The kernel's name for the CPU clock of another thread.
    clockid_t clock = (clockid_t)(~(unsigned)thread << 3 | 6);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SAMPLE_SIGNAL};
    event._sigev_un._tid = thread;
    return timer_create(clock, &event, timer) == 0 &&
           timer_settime(*timer, 0, &(struct itimerspec){{0, PERIOD_NS}, {0, PERIOD_NS}}, NULL) ==
               0;
}

// This software event needs no hardware counter, and overflows only outside the kernel.
static int start_event(pid_t thread)
{
    struct perf_event_attr request = {.type = PERF_TYPE_SOFTWARE,
                                      .size = sizeof request,
                                      .config = PERF_COUNT_SW_TASK_CLOCK,
                                      .sample_period = PERIOD_NS,
                                      .exclude_kernel = 1,
                                      .exclude_hv = 1};
    int event = (int)syscall(SYS_perf_event_open, &request, thread, -1, -1, PERF_FLAG_FD_CLOEXEC);
    fcntl(event, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, thread});
    fcntl(event, F_SETSIG, SAMPLE_SIGNAL);
    fcntl(event, F_SETFL, O_ASYNC);
    return event;
}

Trigger sampler_attach(pid_t thread)
{
    Trigger trigger = {.event = -1};
    if (missing_reason)
        return trigger;
    if (timers_are_safe)
        trigger.has_timer = start_timer(thread, &trigger.timer);
    else
        trigger.event = start_event(thread);
    if (!trigger.has_timer && trigger.event < 0 && thread == getpid())
        missing_reason = timers_are_safe ? "no CPU timer could be made; see ulimit -i"
                                         : "on a kernel this old, sampling needs "
                                           "kernel.perf_event_paranoid <= 2";
    return trigger;
}

void sampler_detach(const Trigger *trigger)
{
    if (trigger->has_timer)
        timer_delete(trigger->timer);
    if (trigger->event >= 0)
        close(trigger->event);
}

void sampler_follow_stacks(void)
{
    if (!missing_reason)
        main_thread_account();
    if (capture_state != CAPTURE_READY)
        return;
    uintptr_t caller = unwinder_follow(&capture).caller;
    if (caller)
        samples_add_caller(capture.registers.address, caller);
    capture_state = CAPTURE_WANTED;
}

uintptr_t sampler_latest_address(double now)
{
    return now - latest_time < 0.1 ? latest_address : 0;
}

void sampler_describe(json_t *rank)
{
    if (missing_reason) {
        put_text(rank, "sampling_note", missing_reason);
        return;
    }
    samples_describe(rank);
    libraries_describe(rank);
}
