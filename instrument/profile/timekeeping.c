#include "instrument/profile/timekeeping.h"

#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "instrument/profile/activity.h"
#include "instrument/profile/events.h"
#include "instrument/profile/meetings.h"
#include "instrument/profile/sites.h"
#include "instrument/profile/trace.h"
#include "instrument/region.h"

enum { MAX_NESTING = 64 };
// Between the polls of a spinning loop there is only the loop and the profiler's own work.
static const double LONGEST_SPIN_GAP = 5e-7;

static double charged_until;

static struct {
    int region;
    double since;
} open_regions[MAX_NESTING];
static int nesting;

// Time counts once however many threads are in MPI.
static int threads_in_mpi, threads_in_files;
static double in_mpi_since, mpi_total;

// Time is cut into spans of one kind.
static double span_begin, cpu_seconds, cpu_read_at;

static bool polling;
static double polled_until;
static volatile double spun_until;
static atomic_int_fast64_t sampled_between_polls_us;

static struct {
    double begin, mpi_before;
    atomic_bool open;
    atomic_int members;
    atomic_int_fast64_t worked_ns, latest_ns, waited_ns;
} team;

static void charge_mpi(double begin, double end)
{
    ledger.regions[ledger.current].mpi += end - begin;
    mpi_total += end - begin;
    activity_add(LANE_MPI, begin, end);
}

static double process_cpu_seconds(void)
{
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return (double)used.tv_sec + 1e-9 * (double)used.tv_nsec;
}

// Reading the CPU clock is a system call that visits every thread. So it is read after a span that
// is long enough to have slept in, and otherwise just often enough to tell where time was lost.
static void close_span(double now)
{
    Region *region = &ledger.regions[ledger.current];
    double span = now - span_begin, shortest = 5e-5 * (1 + ledger.most_threads / 4.0);
    if (span <= 0)
        return;
    span_begin = now;
    if (threads_in_mpi == 0 && threads_in_files > 0)
        region->io += span;
    if (span < shortest && now - cpu_read_at < 20 * shortest)
        return;
    double used = process_cpu_seconds();
    if (threads_in_mpi == 0 && threads_in_files == 0)
        region->off_cpu += fmin(span, fmax(0, now - cpu_read_at - (used - cpu_seconds)));
    cpu_seconds = used;
    cpu_read_at = now;
}

double ledger_update(void)
{
    double now = clock_now();
    close_span(now);
    ledger.regions[ledger.current].seconds += now - charged_until;
    charged_until = now;
    ledger.found_nothing = false;
    if (threads_in_mpi > 0) {
        charge_mpi(in_mpi_since, now);
        in_mpi_since = now;
    }
    return now;
}

void ledger_start(const char *focus, bool counting, bool locating)
{
    ledger.focus = focus;
    ledger.locating = locating;
    ledger.regions[0] = (Region){.name = "main", .entries = 1};
    cpu_seconds = process_cpu_seconds();
    ledger.begin = charged_until = span_begin = cpu_read_at = clock_now();
    activity_restart(ledger.begin);
    ledger.counting = counting;
}

static void choose_region(bool paused)
{
    int innermost = nesting > 0 ? open_regions[nesting - 1].region : 0;
    ledger.current = paused ? PAUSED_REGION : innermost;
}

void ledger_pause(bool paused)
{
    ledger_lock();
    ledger_update();
    choose_region(paused);
    ledger_unlock();
}

static int find_region(const char *name)
{
    for (int index = 0; index < ledger.region_count; index++)
        if (strncmp(ledger.regions[index].name, name, REGION_NAME_SIZE - 1) == 0)
            return index;
    return -1;
}

static bool is_focus(const char *name)
{
    return ledger.focus && strcmp(name, ledger.focus) == 0;
}

void region_enter(const char *name)
{
    ledger_lock();
    double now = ledger_update();
    int region = find_region(name);
    if (region < 0 && ledger.region_count < MAX_REGIONS) {
        region = ledger.region_count++;
        snprintf(ledger.regions[region].name, REGION_NAME_SIZE, "%s", name);
    }
    if (region >= 0 && nesting < MAX_NESTING) {
        open_regions[nesting].region = region;
        open_regions[nesting++].since = now;
        ledger.regions[region].entries++;
        choose_region(ledger_is_paused());
    } else {
        ledger.dropped |= DROPPED_REGIONS;
    }
    if (is_focus(name))
        activity_restart(now);
    ledger_unlock();
}

void region_leave(const char *name)
{
    ledger_lock();
    double now = ledger_update();
    int region = find_region(name), level = nesting - 1;
    while (level >= 0 && open_regions[level].region != region)
        level--;
    // Leaving a region also leaves any that were left open inside it.
    for (; level >= 0 && nesting > level; nesting--)
        trace_mark(MARK_REGION, ledger.regions[open_regions[nesting - 1].region].name, 0,
                   open_regions[nesting - 1].since, now);
    choose_region(ledger_is_paused());
    if (is_focus(name))
        activity_freeze(now);
    ledger_unlock();
}

// A loop may do real work in gaps too short to tell from spinning. Samples show how much, and gaps
// count as computation until that is paid off.
static bool gap_was_work(double now)
{
    static const double MOST_IN_ADVANCE = 0.02;
    static double paid;
    double sampled = 1e-6 * (double)sampled_between_polls_us;
    if (now - spun_until < LONGEST_SPIN_GAP && paid >= sampled)
        return false;
    paid = fmin(paid + now - polled_until, sampled + MOST_IN_ADVANCE);
    return true;
}

void ledger_note_sample(double seconds)
{
    if (ledger.found_nothing)
        sampled_between_polls_us += (int_fast64_t)(1e6 * seconds);
}

double ledger_enter_mpi(void)
{
    double now = polling ? polled_until : clock_now();
    if (ledger.found_nothing && !gap_was_work(now))
        now = polled_until;
    close_span(now);
    if (threads_in_mpi++ == 0)
        in_mpi_since = now;
    return now;
}

double ledger_leave_mpi(void)
{
    double now = polled_until = spun_until = clock_now();
    close_span(now);
    ledger.found_nothing = false;
    if (--threads_in_mpi == 0)
        charge_mpi(in_mpi_since, now);
    return now;
}

bool ledger_is_spinning(void)
{
    return ledger.found_nothing && clock_now() - spun_until < LONGEST_SPIN_GAP;
}

void ledger_spin_on(void)
{
    spun_until = clock_now();
}

double ledger_count_system(bool file, int change)
{
    double now = clock_now();
    close_span(now);
    threads_in_files += file ? change : 0;
    return now;
}

void polling_begin(void)
{
    polling = ledger.counting;
    if (polling)
        polled_until = clock_now();
}

void polling_end(uint64_t awaited)
{
    static const Callee SHARED_WAIT = {.name = "shared_panel_wait", .kind = KIND_COLLECTIVE};
    if (polling && awaited) {
        ledger_lock();
        ledger.site = sites_find(&SHARED_WAIT, NULL);
        double begin = ledger_enter_mpi(), end = ledger_leave_mpi();
        Meeting meeting = meeting_make(awaited, SIDE_ONLOOKER, begin);
        meetings_log_wait(&meeting, begin, end, 1);
        events_add(&SHARED_WAIT, 0, begin, end);
        ledger_unlock();
    }
    polling = false;
}

void shared_handover(uint64_t key)
{
    if (!ledger.counting)
        return;
    Meeting meeting = meeting_make(key, SIDE_SENDER, clock_now());
    meetings_log(&meeting);
}

static double mpi_so_far(double now)
{
    return mpi_total + (threads_in_mpi > 0 ? now - in_mpi_since : 0);
}

void parallel_begin(void)
{
    ledger_lock();
    team.begin = clock_now();
    team.mpi_before = mpi_so_far(team.begin);
    team.open = true;
    close_span(team.begin);
    ledger_unlock();
    atomic_store_explicit(&team.members, 0, memory_order_relaxed);
    atomic_store_explicit(&team.worked_ns, 0, memory_order_relaxed);
    atomic_store_explicit(&team.latest_ns, 0, memory_order_relaxed);
    atomic_store_explicit(&team.waited_ns, 0, memory_order_relaxed);
}

void parallel_task(double begin, double end)
{
    int_fast64_t done = (int_fast64_t)(1e9 * (end - team.begin)), latest = team.latest_ns;
    team.worked_ns += (int_fast64_t)(1e9 * (end - begin));
    while (latest < done && !atomic_compare_exchange_weak(&team.latest_ns, &latest, done))
        continue;
}

void parallel_work(const char *name, int thread, double begin, double end)
{
    team.members++;
    parallel_task(team.begin, end);
    trace_mark(MARK_THREAD, name, thread, begin, end);
}

bool parallel_is_open(void)
{
    return team.open;
}

void parallel_barrier_wait(double seconds)
{
    team.waited_ns += (int_fast64_t)(1e9 * seconds);
}

void parallel_end(void)
{
    ledger_lock();
    double now = clock_now();
    int members = team.members;
    team.open = false;
    close_span(now);
    double seconds = fmax(0, now - team.begin - (mpi_so_far(now) - team.mpi_before));
    double waited = 1e-9 * (double)(members * team.latest_ns - team.worked_ns + team.waited_ns);
    Region *region = &ledger.regions[ledger.current];
    region->openmp += seconds;
    region->openmp_imbalance += members > 0 ? fmin(seconds, fmax(0, waited) / members) : 0;
    if (members > ledger.most_threads)
        ledger.most_threads = members;
    ledger_unlock();
}

void timeline_step(const char *name, int64_t step, double begin, double end)
{
    trace_mark(MARK_STEP, name, step, begin, end);
}

void timeline_transfer(const char *name, int64_t step, double begin, double end)
{
    activity_add(LANE_TRANSFER, begin, end);
    trace_mark(MARK_TRANSFER, name, step, begin, end);
}
