#include "app/run/history.h"

#include <math.h>
#include <stdlib.h>

#include "comm/task/toolkit.h"
#include "instrument/base/json.h"
#include "instrument/base/memory.h"
#include "instrument/base/statistics.h"

enum { SAMPLES_OF_A_TIMED_RUN = 10000 };
static const double SHORTEST_PERIOD = 0.05;

void history_open(History *history, double flops, int64_t repeat)
{
    *history = (History){.flops = flops,
                         .capacity = round_up(max64(repeat, SAMPLES_OF_A_TIMED_RUN), 2),
                         .stride = 1,
                         .best = NAN,
                         .worst = NAN,
                         .period_seconds = SHORTEST_PERIOD,
                         .verification = {.residual = NAN},
                         .conditioning = {NAN, NAN}};
    history->samples = allocate(2 * (size_t)history->capacity, sizeof(double));
    history->own_samples = history->samples + history->capacity;
}

void history_close(History *history)
{
    free(history->samples);
}

static void keep_sample(History *history, double seconds, double own_seconds)
{
    if (history->kept == history->capacity) {
        history->kept /= 2;
        history->stride *= 2;
        for (int64_t i = 0; i < history->kept; i++) {
            history->samples[i] = history->samples[2 * i];
            history->own_samples[i] = history->own_samples[2 * i];
        }
    }
    history->samples[history->kept] = seconds;
    history->own_samples[history->kept++] = own_seconds;
}

static Period joined(Period first, Period second)
{
    return (Period){first.repetitions + second.repetitions,
                    first.multiply_seconds + second.multiply_seconds, fmax(first.end, second.end)};
}

void history_add(History *history, double seconds, double own_seconds, double elapsed)
{
    Period *periods = history->periods;
    if (history->repetitions++ % history->stride == 0)
        keep_sample(history, seconds, own_seconds);
    history->best = fmin(history->best, seconds);
    history->worst = fmax(history->worst, seconds);
    for (; elapsed >= MOST_PERIODS * history->period_seconds; history->period_seconds *= 2)
        for (int64_t i = 0; i < MOST_PERIODS; i++)
            periods[i] =
                2 * i < MOST_PERIODS ? joined(periods[2 * i], periods[2 * i + 1]) : (Period){0};
    Period *period =
        &periods[min64((int64_t)(elapsed / history->period_seconds), MOST_PERIODS - 1)];
    *period = joined(*period, (Period){1, seconds, elapsed});
}

void history_add_verification(History *history, gridmul_verification verification)
{
    gridmul_verification *worst = &history->verification;
    bool is_worse = verification.outcome == worst->outcome ? verification.residual > worst->residual
                                                           : verification.outcome != GRIDMUL_PASSED;
    if (is_worse || worst->outcome == GRIDMUL_UNCHECKED)
        *worst = verification;
}

double history_own_median(History *history)
{
    sort_figures(history->own_samples, (size_t)history->kept);
    return quantile_of_sorted(history->own_samples, (size_t)history->kept, 0.5);
}

static double gflops_of(const History *history, double seconds)
{
    return history->flops > 0 ? history->flops / seconds / 1e9 : NAN;
}

static void describe_samples(const History *history, json_t *record)
{
    json_t *multiply = member_object(record, "multiply"), *list = json_array();
    for (int64_t i = 0; i < history->kept; i++)
        json_array_append_new(list, figure_json(history->samples[i]));
    double median = quantile_of_array(list, 0.5);
    put(multiply, "samples", list);
    put_count(multiply, "repetitions", history->repetitions);
    put_count(multiply, "sample_stride", history->stride);
    put_figure(multiply, "gflops", gflops_of(history, median));
    put_figure(multiply, "median_seconds", median);
    put_figure(multiply, "best_seconds", history->best);
    put_figure(multiply, "best_gflops", gflops_of(history, history->best));
    put_figure(multiply, "spread",
               history->repetitions > 1 ? (history->worst - history->best) / median : NAN);
    put_flag(multiply, "effective", get_count(record, "config.summa.strassen") > 0);
    put_figure(get(record, "phases.multiply"), "seconds", median);
    put(multiply, "over_time", json_array());
    for (const Period *period = history->periods; period < history->periods + MOST_PERIODS;
         period++)
        if (period->repetitions > 0) {
            json_t *entry = append_object(get(multiply, "over_time"));
            put_figure(entry, "end_seconds", period->end);
            put_count(entry, "repetitions", period->repetitions);
            put_figure(entry, "gflops",
                       gflops_of(history, period->multiply_seconds / (double)period->repetitions));
        }
}

void history_describe(const History *history, json_t *record)
{
    static const char *const OUTCOMES[] = {"skipped", "passed", "failed", "skipped"};
    const gridmul_verification *found = &history->verification;
    json_t *verify = member_object(record, "verify");
    const char *unchecked = text_is(record, "config.run.verify", "off") ? "run.verify = off"
                                                                        : "the run was interrupted";
    describe_samples(history, record);
    put_text(verify, "status", OUTCOMES[found->outcome]);
    put_figure(verify, "residual", found->residual);
    put_text(verify, "reason", found->outcome == GRIDMUL_UNCHECKED ? unchecked : found->reason);
    put_count(verify, "repetitions", history->verified);
}
