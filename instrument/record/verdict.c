// One verdict: the largest loss that is HIGH, or else that the time goes into computing.
#include "instrument/record/verdict.h"

#include <math.h>
#include <stdlib.h>

#include "instrument/base/json.h"
#include "instrument/base/statistics.h"
#include "instrument/base/text.h"
#include "instrument/record/shares.h"

static const double SHORTEST_JUDGED_SECONDS = 1e-3;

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
    bool overworked = useful.max - tally_mean(&useful) >
                      0.5 * get_figure(summary, "judged.mpi_imbalance_seconds");
    int culprit = overworked ? useful.max_rank : blame.max_rank;
    const char *host = get_text(json_array_get(ranks, (size_t)culprit), "host");
    put_count(summary, "slow_rank", culprit);
    put_text(summary, "slow_host", host);
    if (flops.max > 1.08 * tally_mean(&flops) &&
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

static void judge_losses(json_t *record)
{
    json_t *summary = get(record, "summary");
    const json_t *shares = get(summary, "judged.shares");
    double waiting = get_figure(shares, "mpi_imbalance"), mpi = get_figure(shares, "mpi");
    // Uneven computation must be waited for somewhere, even in calls whose waits cannot be matched.
    waiting = fmin(mpi, fmax(waiting, get_figure(summary, "judged.communication_efficiency") -
                                          get_figure(summary, "judged.parallel_efficiency")));
    bool threaded = get_count(record, "machine.threads") > 1;
    double losses[SHARES] = {[SHARE_MPI] = mpi - waiting,
                             [SHARE_MPI_IMBALANCE] = waiting,
                             [SHARE_OPENMP_IMBALANCE] = get_figure(shares, "openmp_imbalance"),
                             // Without threads, serial time is simply the computation.
                             [SHARE_SERIAL] = threaded ? get_figure(shares, "serial") : 0};
    int worst = SHARE_COMPUTATION;
    for (int kind = 0; kind < SHARES; kind++) {
        // MPI time can be HIGH when neither of its parts is, and the larger then stands for it.
        bool high = losses[kind] > TIME_SHARES[kind].high ||
                    (kind <= SHARE_MPI_IMBALANCE && mpi > TIME_SHARES[SHARE_MPI].high);
        worst = high && losses[kind] > losses[worst] ? kind : worst;
    }
    Label share = label_percent(losses[worst]);
    if (worst == SHARE_MPI_IMBALANCE)
        blame_a_rank(record, waiting);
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
    else
        conclude(summary, "computation", NULL,
                 "Computation-bound, as it should be: %s of the time is spent computing.",
                 label_percent(get_figure(shares, "computation")).text);
}

void verdict_add(json_t *record)
{
    json_t *summary = get(record, "summary");
    bool crowded = json_is_true(get(record, "machine.oversubscribed"));
    // Another program's threads may sleep rather than compete, so its losses are still judged.
    if (crowded && text_is(record, "format", "gridmul-run"))
        conclude(summary, "oversubscribed", "Use fewer ranks or threads.",
                 "Oversubscribed: threads overlap on cores, so these timings say little.");
    else if (isnan(get_figure(summary, "mpi_seconds")))
        conclude(summary, "unmeasured", NULL, "Not judged, since output.profile is off.");
    else if (get_figure(summary, "judged.wall_seconds") < SHORTEST_JUDGED_SECONDS)
        conclude(summary, "too_short", NULL, "Too short to judge: it took under a millisecond.");
    else
        judge_losses(record);
    if (crowded && !text_is(summary, "cause", "oversubscribed"))
        json_array_insert_new(
            get(summary, "advice"), 0,
            json_string("There were more threads than cores, which can cause any of these losses. "
                        "Run it again with a core for each thread before acting on the verdict."));
}
