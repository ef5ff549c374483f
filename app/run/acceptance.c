#include "app/run/acceptance.h"

#include <math.h>
#include <stdlib.h>

#include "comm/task/task.h"
#include "comm/task/toolkit.h"
#include "instrument/base/json.h"
#include "instrument/base/memory.h"
#include "instrument/base/statistics.h"
#include "instrument/base/text.h"

static const double SLOW_SHARE = 0.8, WEAK_RESOLUTION = 0.05;
// A shorter time says more about the moment than about the rank.
static const double SHORTEST_JUDGED_SECONDS = 0.5, PEAK_SECONDS = 0.05;

static const char *host_of(const Job *job, int rank)
{
    return get_text(json_array_get(get(job->record, "machine.binding"), (size_t)rank), "host");
}

json_t *note_wrong_repetition(Job *job, int64_t number)
{
    json_t *wrong = member_object(member_object(job->record, "verify"), "wrong");
    put_count(wrong, "repetition", number > 0 ? number : number + job->config->run.warmup);
    put_flag(wrong, "warmup", number < 1);
    return wrong;
}

void blame_wrong_result(Job *job, const char *message, gridmul_verification found, int64_t number)
{
    const Config *config = job->config;
    json_t *wrong = note_wrong_repetition(job, number);
    long long counted = get_count(wrong, "repetition");
    put_count(wrong, "rank", found.rank);
    put_text(wrong, "host", host_of(job, found.rank));
    put_count(wrong, "row", found.row);
    put_count(wrong, "col", found.col);
    status_set(&job->status, EXIT_VERIFY,
               "%s; that was %s %lld, on host %s%s; " ADVICE_ON_WRONG_RESULTS, message,
               number > 0 ? "repetition" : "warm-up", counted, host_of(job, found.rank),
               config->output.c[0] ? ", so output.c is not written" : "");
}

// Of an even number, the faster of the middle two, so that one of two ranks can be slow.
static double typical_rate(const double *rates, int ranks)
{
    double *sorted = allocate((size_t)ranks, sizeof *sorted);
    size_t count = 0;
    for (int rank = 0; rank < ranks; rank++)
        if (!isnan(rates[rank]))
            sorted[count++] = rates[rank];
    sort_figures(sorted, count);
    double rate = count > 0 ? sorted[count / 2] : NAN;
    free(sorted);
    return rate;
}

// A rank's own products show its speed, whatever it waited for.
static void name_slow_ranks(Job *job, const History *history, double flops)
{
    json_t *multiply = get(job->record, "multiply");
    double *rates = allocate((size_t)job->world.size, sizeof *rates);
    double mine =
        flops > 0 ? flops * (double)history->repetitions / history->product_seconds / 1e9 : NAN;
    bool judged = all_reduce_figure(history->product_seconds, MPI_MAX, MPI_COMM_WORLD) >=
                      SHORTEST_JUDGED_SECONDS &&
                  !job->placement.oversubscribed && !isnan(flops);
    all_gather(&mine, sizeof mine, rates, MPI_COMM_WORLD);
    double typical = typical_rate(rates, job->world.size);
    put_figure(multiply, "rank_gflops", typical);
    put(multiply, "slow_ranks", judged ? json_array() : json_null());
    for (int rank = 0; rank < job->world.size && judged && job->is_root; rank++)
        if (rates[rank] < SLOW_SHARE * typical) {
            json_t *slow = append_object(get(multiply, "slow_ranks"));
            put_count(slow, "rank", rank);
            put_text(slow, "host", host_of(job, rank));
            put_figure(slow, "gflops", rates[rank]);
        }
    sort_by_figure(get(multiply, "slow_ranks"), "gflops", false);
    free(rates);
}

static void measure_thread(void *rates, int thread, int threads)
{
    (void)threads;
    ((double *)rates)[thread] = peak_rate(PEAK_SECONDS);
}

// All cores work at once, since the clock falls as more of them do.
void measure_peak(Job *job, ElementType type)
{
    int threads = team_start(job->placement.threads);
    double *rates = allocate((size_t)threads, sizeof *rates), own = 0;
    all_barrier(MPI_COMM_WORLD);
    if (!job->placement.oversubscribed)
        team_run("peak", threads, measure_thread, rates);
    for (int thread = 0; thread < threads; thread++)
        own += job->placement.oversubscribed ? NAN : rates[thread];
    put_figure(member_object(job->record, "multiply"), "peak_gflops",
               (1 + ELEMENTS[type].single) * all_reduce_figure(own, MPI_SUM, MPI_COMM_WORLD) / 1e9);
    free(rates);
}

void judge_repetitions(Job *job, const History *history, double flops)
{
    const gridmul_verification *found = &history->verification;
    json_t *multiply = get(job->record, "multiply");
    name_slow_ranks(job, history, flops);
    if (get(multiply, "peak_gflops"))
        put_figure(multiply, "share_of_peak",
                   get_figure(multiply, "gflops") / get_figure(multiply, "peak_gflops"));
    if (found->outcome == GRIDMUL_PASSED && found->resolution > WEAK_RESOLUTION)
        append_text(
            member_array(job->record, "warnings"),
            "verification is weak here: rounding could account for errors of %.2g times the "
            "size of %c's entries; %s",
            found->resolution, MATRIX_OPERATIONS[job->config->matrix.operation].solves ? 'B' : 'C',
            job->config->summa.strassen ? "a wider matrix.type or fewer Strassen levels tighten it"
                                        : "a wider matrix.type tightens it");
}

void require_rate(Job *job)
{
    const json_t *slowest = json_array_get(get(job->record, "multiply.slow_ranks"), 0);
    double least = job->config->run.min_gflops, rate = get_figure(job->record, "multiply.gflops");
    char blame[400] = "";
    if (!job->is_root || least == 0 || rate >= least)
        return;
    if (slowest)
        text_append(blame, sizeof blame, "; the slowest is rank %lld on %s",
                    (long long)get_count(slowest, "rank"), get_text(slowest, "host"));
    status_set(&job->status, EXIT_MACHINE, "the median rate is %s GFlop/s, under %s = %g%s",
               label_number(rate, 4).text, config_place(job->config, "run.min_gflops"), least,
               blame);
}
