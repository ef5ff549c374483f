#include "instrument/preload/watcher.h"

#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "instrument/base/json.h"
#include "instrument/code/frame_rules.h"
#include "instrument/code/objects.h"
#include "instrument/preload/footprint.h"
#include "instrument/preload/guest.h"
#include "instrument/preload/sampler.h"
#include "instrument/preload/threads.h"
#include "instrument/profile/ledger.h"
#include "instrument/region.h"

enum { SHORTEST_TURN_MS = 20, LONGEST_TURN_MS = 100, LONGEST_RESCUE_MS = 12000 };

static pthread_t watcher;
static pthread_mutex_t starting = PTHREAD_MUTEX_INITIALIZER;
static _Atomic pid_t watched_process;
static atomic_bool stopping, rescued;
static const Ending *_Atomic reported;
static FAST_THREAD_LOCAL bool on_watcher_thread;

static void look_around(void)
{
    double now = clock_now();
    threads_survey(now);
    footprint_measure(now - ledger.begin);
}

// Each turn wakes with cold caches, so a long run gets fewer: one for each hundredth of it.
static int turn_ms(void)
{
    return (int)fmin(fmax(10 * (clock_now() - ledger.begin), SHORTEST_TURN_MS), LONGEST_TURN_MS);
}

static void *watch(void *unused)
{
    Visit visit = visit_begin();
    on_watcher_thread = true;
    pthread_mutex_lock(&starting);
    pthread_mutex_unlock(&starting);
    while (!stopping && !reported) {
        poll(NULL, 0, turn_ms());
        if (ledger.locating)
            sampler_follow_stacks();
        if (ledger.counting)
            look_around();
        if (!reported && !stopping)
            rescue_keep_up(clock_now());
    }
    if (reported)
        rescue_now(reported);
    rescued = true;
    frame_rules_release();
    visit_end(&visit);
    return unused;
}

void watcher_start(void)
{
    sigset_t all, earlier;
    pthread_mutex_lock(&starting);
    // The program's signals must go to its own threads.
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &earlier);
    if (pthread_create(&watcher, NULL, watch, NULL) == 0)
        watched_process = getpid();
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
    if (watched_process)
        sampler_start();
    look_around();
    pthread_mutex_unlock(&starting);
}

void watcher_stop(void)
{
    stopping = true;
    if (watched_process == getpid())
        pthread_join(watcher, NULL);
    watched_process = 0;
    threads_stop(clock_now());
}

void watcher_report_ending(const Ending *ending)
{
    const Ending *none = NULL;
    if (watched_process != getpid() || on_watcher_thread)
        return;
    atomic_compare_exchange_strong(&reported, &none, ending);
    for (int waited = 0; !rescued && waited < LONGEST_RESCUE_MS; waited += 5)
        poll(NULL, 0, 5);
}

void watcher_describe(json_t *rank)
{
    threads_describe(rank);
    footprint_describe(rank);
    if (!ledger.locating)
        return;
    put(rank, "objects", objects_describe());
    sampler_describe(rank);
}
