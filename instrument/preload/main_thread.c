#include "instrument/preload/main_thread.h"

#include <math.h>
#include <stdatomic.h>

#include "instrument/code/unwinder.h"
#include "instrument/profile/ledger.h"
#include "instrument/profile/libraries.h"
#include "instrument/profile/samples.h"
#include "instrument/region.h"

enum { QUEUE_LENGTH = 8 };
// A short run needs every sample. A longer one gets enough from fewer, at less cost.
static const double SHORTEST_INTERVAL = 3e-3, LONGEST_INTERVAL = 38e-3, INTERVAL_GROWTH = 6e-3;

typedef struct {
    bool in_executable, in_mpi;
    Foresight foresight;
    Capture capture; // only outside the executable
} Sample;

static Sample queue[QUEUE_LENGTH];
static atomic_uint queued, accounted;
static double accounted_until;
static _Atomic double sampled_at;
static int state_file = -1;
static const volatile CallInProgress *its_call;

void main_thread_adopt(void)
{
    state_file = capture_open_state();
    its_call = &call_in_progress;
    libraries_adopt_thread();
    accounted_until = clock_now();
}

static bool is_in_mpi(void)
{
    const Callee *routine = its_call->routine;
    return routine && routine->kind != KIND_SYSTEM;
}

void main_thread_sample(const void *context, bool in_executable)
{
    double now = clock_now();
    double interval =
        fmin(fmax(INTERVAL_GROWTH * (now - ledger.begin), SHORTEST_INTERVAL), LONGEST_INTERVAL);
    if (queued - accounted == QUEUE_LENGTH || now - sampled_at < interval)
        return;
    Sample *sample = &queue[queued % QUEUE_LENGTH];
    sampled_at = now;
    sample->in_executable = in_executable;
    sample->in_mpi = is_in_mpi();
    sample->foresight = libraries_foresight();
    if (!in_executable)
        capture_take(&sample->capture, context);
    queued++;
}

static void charge(const Sample *sample, double seconds)
{
    if (sample->in_executable)
        return;
    Trail trail = unwinder_follow(&sample->capture);
    libraries_add(&trail, seconds, sample->in_mpi, sample->foresight);
    if (trail.caller && !sample->in_mpi)
        samples_add_caller(sample->capture.registers.address, trail.caller);
}

// The state at the end of a turn stands for the whole turn. That is right on average, even for
// sleeps and pauses that are shorter than a turn. The turns in which it ran go to the next samples.
void main_thread_account(void)
{
    static Capture asleep;
    static double running_seconds;
    unsigned first = accounted, end = queued;
    double now = ledger.counting ? clock_now() : fmax(sampled_at, accounted_until);
    double turn = ledger_is_paused() ? 0 : now - accounted_until;
    accounted_until = now;
    if (turn > 0 && ledger.counting && capture_blocked(&asleep, state_file)) {
        bool in_mpi = is_in_mpi();
        Trail trail = unwinder_follow(&asleep);
        libraries_add(&trail, turn, in_mpi, libraries_foresight());
    } else {
        running_seconds += turn;
    }
    for (unsigned i = first; i != end && running_seconds > 0; i++)
        charge(&queue[i % QUEUE_LENGTH], running_seconds / (end - first));
    running_seconds = end == first ? running_seconds : 0;
    accounted = end;
}
