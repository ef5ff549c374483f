#include "instrument/preload/main_thread.h"

#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "instrument/code/unwinder.h"
#include "instrument/profile/ledger.h"
#include "instrument/profile/libraries.h"
#include "instrument/profile/samples.h"
#include "instrument/region.h"

enum { QUEUE_LENGTH = 8 };
// A kernel that ticks more than 250 times a second would raise the cost.
static const double SHORTEST_INTERVAL = 3e-3;

typedef struct {
    double time;
    bool in_executable, in_mpi;
    Capture capture; // only outside the executable
} Sample;

static Sample queue[QUEUE_LENGTH];
static atomic_uint queued, accounted;
static double accounted_until;
static pid_t thread;
static const volatile CallInProgress *its_call;

void main_thread_adopt(void)
{
    thread = (pid_t)syscall(SYS_gettid);
    its_call = &call_in_progress;
    accounted_until = clock_now();
}

static bool is_in_mpi(void)
{
    const Routine *routine = its_call->routine;
    return routine && routine->kind != KIND_SYSTEM;
}

void main_thread_sample(const void *context, bool in_executable)
{
    static double latest;
    double now = clock_now();
    if (queued - accounted == QUEUE_LENGTH || now - latest < SHORTEST_INTERVAL)
        return;
    Sample *sample = &queue[queued % QUEUE_LENGTH];
    sample->time = latest = now;
    sample->in_executable = in_executable;
    sample->in_mpi = is_in_mpi();
    if (!in_executable)
        capture_take(&sample->capture, context);
    queued++;
}

static void charge(const Sample *sample, double seconds)
{
    if (sample->in_executable)
        return;
    Trail trail = unwinder_follow(&sample->capture);
    libraries_add(&trail, seconds, sample->in_mpi);
    if (trail.caller && !sample->in_mpi)
        samples_add_caller(sample->capture.registers.address, trail.caller);
}

// The state at the end of a turn stands for the whole turn. That is right on average, even for
// sleeps and pauses that are shorter than a turn.
void main_thread_account(void)
{
    static Capture asleep;
    unsigned first = accounted, end = queued;
    double since = accounted_until;
    if (ledger_is_paused()) {
        accounted_until = clock_now();
    } else if (ledger.counting && capture_blocked(&asleep, thread)) {
        bool in_mpi = is_in_mpi();
        accounted_until = clock_now();
        Trail trail = unwinder_follow(&asleep);
        libraries_add(&trail, accounted_until - since, in_mpi);
    } else if (end != first && queue[(end - 1) % QUEUE_LENGTH].time > since) {
        accounted_until = queue[(end - 1) % QUEUE_LENGTH].time;
        for (unsigned i = first; i != end; i++)
            charge(&queue[i % QUEUE_LENGTH], (accounted_until - since) / (end - first));
    }
    accounted = end;
}
