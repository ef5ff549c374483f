// One verdict: the largest loss that is HIGH, or else that the time goes into computing.
#include "instrument/record/verdict.h"

#include <math.h>
#include <stdlib.h>

#include "instrument/base/json.h"
#include "instrument/base/statistics.h"
#include "instrument/base/text.h"
#include "instrument/record/explanation.h"
#include "instrument/record/library_views.h"
#include "instrument/record/shares.h"

enum { LONGEST_CHAIN = 6 };
static const double SHORTEST_JUDGED_SECONDS = 1e-3;
static const double DOMINANT_SHARE = 0.25, CONTENDED_SHARE = 0.25, SHARED_CORE_SHARE = 0.15;
static const char IO_ADVICE[] =
    "Move less data, in fewer and larger pieces; sync less often; share "
    "the work among ranks; or use a faster file system.";

__attribute__((format(printf, 4, 5))) static void
conclude(json_t *summary, const char *cause, const char *advice, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *verdict = text_vformat(format, arguments);
    va_end(arguments);
    put_text(summary, "cause", cause);
    put_text(summary, "verdict", verdict);
    json_t *list = member_array(summary, "advice");
    if (advice)
        append_text(list, "%s", advice);
    free(verdict);
}

static void blame_a_rank(json_t *record, double share)
{
    json_t *summary = get(record, "summary"), *ranks = get(record, "profile.ranks");
    Tally blame = tally_of(ranks, "caused_wait_seconds"), flops = tally_of(ranks, "flops"),
          useful = {0};
    FOR_EACH (rank, ranks)
        tally_add(&useful, get_figure(judged_times(record, rank), "computation_seconds"),
                  (int)rank_index);
    // The rank that others waited for may itself have been waiting, so clear extra work decides.
    double excess = useful.max - tally_mean(&useful);
    bool overworked = excess > 0.5 * get_figure(summary, "judged.mpi_imbalance_seconds");
    int culprit = overworked ? useful.max_rank : blame.max_rank;
    const char *host = get_text(json_array_get(ranks, (size_t)culprit), "host");
    put_count(summary, "slow_rank", culprit);
    put_text(summary, "slow_host", host);
    if (overworked && get_figure(json_array_get(ranks, (size_t)culprit), "io_seconds") -
                              get_figure(summary, "io_seconds") >
                          0.5 * excess)
        conclude(
            summary, "io", IO_ADVICE,
            "I/O-bound: rank %d on %s spends %s on files, and ranks wait %s of the time.", culprit,
            host,
            label_seconds(get_figure(json_array_get(ranks, (size_t)culprit), "io_seconds")).text,
            label_percent(share).text);
    else if (flops.max > 1.08 * tally_mean(&flops) &&
             flops.max / tally_mean(&flops) - 1 > 0.5 * (useful.max / tally_mean(&useful) - 1))
        conclude(summary, "uneven_work", NULL,
                 "Load imbalance from a poor grid: rank %d on %s has %.2f times the mean work, and "
                 "ranks wait %s of the time.",
                 flops.max_rank, get_text(json_array_get(ranks, (size_t)flops.max_rank), "host"),
                 flops.max / tally_mean(&flops), label_percent(share).text);
    else if (overworked)
        conclude(summary, "slow_rank",
                 "Give that rank less work, or check its host with gridmul doctor.",
                 "Load imbalance: rank %d on %s is slow. It computes %.2f times as long as the "
                 "mean, and ranks wait %s of the time.",
                 culprit, host, useful.max / tally_mean(&useful), label_percent(share).text);
    else
        conclude(summary, "waiting",
                 "Ranks take turns being late. Look for a chain of dependent messages, or for "
                 "noise on the nodes.",
                 "MPI imbalance: ranks wait for each other %s of the time, most of all for rank %d "
                 "on %s.",
                 label_percent(share).text, culprit, host);
}

// Shares of the time, which overlap as little as can be told.
static void measure_losses(const json_t *record, double losses[SHARES])
{
    const json_t *judged = get(record, "summary.judged"), *shares = get(judged, "shares");
    double mpi = get_figure(shares, "mpi"), io = fmax(0, get_figure(shares, "io"));
    double lifetime = get_figure(judged, "mpi_seconds") + get_figure(judged, "computation_seconds");
    double mpi_io = fmax(0, get_figure(judged, "mpi_io_seconds") / lifetime);
    // Uneven computation must be waited for somewhere: in calls whose waits cannot be matched, or
    // after a rank's end.
    double uneven =
        get_figure(judged, "communication_efficiency") - get_figure(judged, "parallel_efficiency");
    double ended = 1 - lifetime / get_figure(judged, "wall_seconds");
    double waiting = fmin(mpi + ended, fmax(get_figure(shares, "mpi_imbalance"), uneven));
    losses[SHARE_MPI] = mpi - fmax(get_figure(shares, "mpi_imbalance"), waiting - ended) - mpi_io;
    losses[SHARE_MPI_IMBALANCE] = waiting;
    losses[SHARE_OPENMP_IMBALANCE] = get_figure(shares, "openmp_imbalance");
    losses[SHARE_SERIAL] =
        get_count(record, "machine.threads") > 1 ? get_figure(shares, "serial") - (io - mpi_io) : 0;
    losses[SHARE_IO] = io;
    losses[SHARE_OFF_CPU] = fmax(0, get_figure(shares, "off_cpu"));
}

static int worst_loss(const double losses[SHARES])
{
    int worst = SHARE_COMPUTATION;
    // MPI time can be HIGH when neither of its parts is, and the larger then stands for it.
    bool mpi_high = losses[SHARE_MPI] + losses[SHARE_MPI_IMBALANCE] > TIME_SHARES[SHARE_MPI].high;
    for (int kind = 0; kind < SHARES; kind++) {
        bool high =
            losses[kind] > TIME_SHARES[kind].high || (kind <= SHARE_MPI_IMBALANCE && mpi_high);
        // Time off the CPU is often what the other losses consist of, and they say more.
        double margin = kind == SHARE_OFF_CPU ? 3 : 1;
        worst = high && losses[kind] > margin * losses[worst] ? kind : worst;
    }
    return worst;
}

// Messages that a library sends are not the user's to change. So its function takes the blame,
// unless the program's own MPI calls lose half as much, or the loss is of another kind.
static bool library_is_to_blame(const json_t *record, const json_t *function, int worst)
{
    double beneath = tally_of(get(record, "profile.libraries"), "mpi_seconds").sum /
                     tally_of(get(record, "profile.ranks"), "wall_seconds").sum;
    double own = 1 - get_figure(record, "summary.parallel_efficiency") - beneath;
    bool is_mpi = worst == SHARE_MPI || worst == SHARE_MPI_IMBALANCE;
    return function &&
           (worst == SHARE_COMPUTATION || (is_mpi && own < 0.5 * get_figure(function, "share")));
}

static void blame_a_library(json_t *summary, const json_t *function)
{
    double in_mpi = get_figure(function, "mpi_seconds") / get_figure(function, "seconds");
    bool tunable = in_mpi > TIME_SHARES[SHARE_MPI].high;
    conclude(summary, "library",
             tunable ? "The library sends those messages itself. Try another block size, process "
                       "grid or number of ranks for it."
                     : NULL,
             "Library-bound: %s of the time is spent under %s%s.",
             label_percent(get_figure(function, "share")).text, get_text(function, "where"),
             in_mpi > 0 ? label(", %.8s of that in MPI", label_percent(in_mpi).text).text : "");
}

static void mention_library(json_t *summary, const json_t *function)
{
    char *verdict =
        text_format("%s Of all the time, %s is spent under %s.", get_text(summary, "verdict"),
                    label_percent(get_figure(function, "share")).text, get_text(function, "where"));
    put_text(summary, "verdict", verdict);
    free(verdict);
}

// `dominant` is the library function that dominates, if one does.
static void judge_losses(json_t *record, const json_t *dominant)
{
    json_t *summary = get(record, "summary");
    const json_t *shares = get(summary, "judged.shares");
    double losses[SHARES] = {0};
    measure_losses(record, losses);
    int worst = worst_loss(losses);
    Label share = label_percent(losses[worst]);
    if (library_is_to_blame(record, dominant, worst))
        blame_a_library(summary, dominant);
    else if (worst == SHARE_MPI_IMBALANCE)
        blame_a_rank(record, losses[worst]);
    else if (worst == SHARE_MPI)
        conclude(summary, "communication",
                 "See the longest events with --output.profile=full; send fewer or larger "
                 "messages, or overlap them with work.",
                 "Communication-bound: %s of the time goes into moving data, apart from waiting "
                 "for late ranks.",
                 share.text);
    else if (worst == SHARE_OPENMP_IMBALANCE)
        conclude(summary, "openmp_imbalance",
                 "Try a dynamic schedule, or fewer threads for each rank.",
                 "OpenMP imbalance: threads wait at barriers %s of the time.", share.text);
    else if (worst == SHARE_SERIAL)
        conclude(summary, "serial",
                 "Put that work in parallel regions, or use more ranks with fewer threads.",
                 "Serial-bound: %s of the time is spent outside parallel regions, with the other "
                 "threads idle.",
                 share.text);
    else if (worst == SHARE_IO)
        conclude(summary, "io", IO_ADVICE, "I/O-bound: %s of the time goes into files.",
                 share.text);
    else if (worst == SHARE_OFF_CPU)
        conclude(summary, "off_cpu",
                 "Look for sleeps, locks, pipes and child processes, for paging, and for other "
                 "work on these cores.",
                 "Off the CPU: for %s of the time the ranks are not in MPI or I/O, and do not run.",
                 share.text);
    else
        conclude(summary, "computation", NULL,
                 "Computation-bound, as it should be: %s of the time is spent computing.",
                 label_percent(get_figure(shares, "computation")).text);
}

static void judge_ending(json_t *record)
{
    const json_t *circle = get(record, "unfinished.deadlock");
    size_t length = json_array_size(circle);
    char chain[300] = "";
    for (size_t i = 1; i <= length && i <= LONGEST_CHAIN; i++)
        text_append(chain, sizeof chain, "%s waits for rank %.0f", i > 1 ? ", which" : "",
                    figure_of(json_array_get(circle, i % length)));
    if (length > 0)
        conclude(get(record, "summary"), "deadlock",
                 "Check that these calls agree in order, peer, tag and communicator. A send may "
                 "block until its receive is posted.",
                 "Deadlock: rank %.0f%s%s.", figure_of(json_array_get(circle, 0)), chain,
                 length > LONGEST_CHAIN ? ", and so on in a circle" : "");
    else
        conclude(get(record, "summary"), "unfinished", NULL,
                 "Unfinished: %s. The figures are of the time until then.",
                 get_text(record, "unfinished.reason"));
}

// Waiting for a core looks like MPI time, or like a slow rank when it hits one more than the
// others.
static bool sharing_explains(const json_t *record, const Tally *queued)
{
    const json_t *summary = get(record, "summary");
    const json_t *slow =
        json_array_get(get(record, "profile.ranks"), (size_t)get_count(summary, "slow_rank"));
    if (text_is(summary, "cause", "slow_rank"))
        return get_figure(slow, "run_queue_seconds") - queued->min >
               get_figure(summary, "mpi_imbalance_seconds");
    return !text_is(summary, "cause", "io") && !text_is(summary, "cause", "serial");
}

// The job's own threads fit its cores, so whatever kept a rank from one came from outside.
static void judge_shared_cores(json_t *record)
{
    json_t *summary = get(record, "summary"), *ranks = get(record, "profile.ranks");
    Tally queued = tally_of(ranks, "run_queue_seconds");
    double share = queued.max / get_figure(summary, "wall_seconds");
    // The system's own chores can hold up a short run.
    if (!(share > SHARED_CORE_SHARE && queued.max > 0.2))
        return;
    char *finding = text_format(
        "Cores were shared with other processes: rank %d on %s waited for a core %s of the time",
        queued.max_rank, get_text(json_array_get(ranks, (size_t)queued.max_rank), "host"),
        label_percent(fmin(share, 1)).text);
    put_text(summary, "shared_cores", finding);
    if (sharing_explains(record, &queued)) {
        json_object_del(summary, "slow_rank");
        json_object_del(summary, "slow_host");
        json_object_del(summary, "advice");
        conclude(summary, "shared_cores", SHARED_CORES_ADVICE, "%s, so these timings say little.",
                 finding);
    } else {
        append_text(get(summary, "advice"), "%s. %s", finding, SHARED_CORES_ADVICE);
    }
    free(finding);
}

void verdict_add(json_t *record)
{
    json_t *summary = get(record, "summary");
    json_t *libraries = view_libraries(record);
    const json_t *longest = json_array_get(libraries, 0);
    const json_t *dominant = get_figure(longest, "share") >= DOMINANT_SHARE ? longest : NULL;
    bool crowded = json_is_true(get(record, "machine.oversubscribed"));
    // Another program's threads may sleep rather than compete.
    bool competing =
        text_is(record, "format", "gridmul-run") ||
        tally_of(get(record, "profile.ranks"), "run_queue_share").max > CONTENDED_SHARE;
    if (get(record, "unfinished"))
        judge_ending(record);
    else if (crowded && competing)
        conclude(summary, "oversubscribed",
                 "Use fewer ranks or threads, or bind them to more cores.",
                 "Oversubscribed: threads overlap on cores, so these timings say little.");
    else if (isnan(get_figure(summary, "mpi_seconds")))
        conclude(summary, "unmeasured", NULL, "Not judged, since output.profile is off.");
    else if (get_figure(summary, "judged.wall_seconds") < SHORTEST_JUDGED_SECONDS)
        conclude(summary, "too_short", NULL, "Too short to judge: it took under a millisecond.");
    else
        judge_losses(record, dominant);
    if (!crowded && !get(record, "unfinished") && !text_is(summary, "cause", "unmeasured"))
        judge_shared_cores(record);
    explanation_add(record);
    if (dominant && !text_is(summary, "cause", "library") && !get(record, "unfinished"))
        mention_library(summary, dominant);
    advise_on_drop_in(record);
    json_decref(libraries);
    if (crowded && !competing && !get(record, "unfinished"))
        json_array_insert_new(
            get(summary, "advice"), 0,
            json_string("There were more threads than cores, which can cause any of these losses. "
                        "Run it again with a core for each thread before acting on the verdict."));
}
