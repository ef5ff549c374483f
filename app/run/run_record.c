#include "app/run/run.h"

#include <math.h>
#include <string.h>

#include "app/job/plan_record.h"
#include "instrument/base/json.h"
#include "instrument/base/statistics.h"
#include "instrument/base/text.h"
#include "instrument/region.h"

static const char *const PHASES[] = {"sequential", "root_wait", "populate", "spread", "setup",
                                     "multiply",   "gather",    "verify",   "write"};

static void put_phase(json_t *record, const char *name, double min, double mean, double max)
{
    json_t *phase = member_object(member_object(record, "phases"), name);
    put_figure(phase, "seconds", max);
    put_figure(phase, "min", min);
    put_figure(phase, "mean", mean);
    put_figure(phase, "max", max);
}

static double total_flops(const Run *run)
{
    return get_figure(run->job->record, "plan.flops");
}

static double gflops_of(double flops, double seconds)
{
    return flops > 0 ? flops / seconds / 1e9 : NAN;
}

void record_phase(Run *run, const char *name, double seconds)
{
    bool counts = !isnan(seconds);
    double extremes[2] = {counts ? seconds : -INFINITY, counts ? -seconds : -INFINITY};
    double sums[2] = {counts ? seconds : 0, counts};
    all_reduce(extremes, 2, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    all_reduce(sums, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    Tally tally = {.min = -extremes[1], .max = extremes[0], .sum = sums[0], .count = (int)sums[1]};
    put_phase(run->job->record, name, tally.min, tally_mean(&tally), tally.max);
    if (strcmp(name, "sequential") == 0)
        put_figure(get(run->job->record, "phases.sequential"), "gflops",
                   gflops_of(total_flops(run), tally.max));
}

Phase phase_begin(const char *name)
{
    region_enter(name);
    return (Phase){name, clock_now()};
}

void phase_end(Run *run, Phase phase, bool took_part)
{
    record_phase(run, phase.name, took_part ? clock_now() - phase.begin : NAN);
    region_leave(phase.name);
}

void record_outline(Run *run)
{
    json_t *record = run->job->record;
    if (!run->job->is_root)
        return;
    put(record, "config", config_to_json(run->job->config, RUN_SECTIONS));
    put(record, "plan", plan_describe(&run->plan, &run->machine));
    if (get(record, "phases"))
        return;
    for (int i = 0; i < COUNT_OF(PHASES); i++)
        put_phase(record, PHASES[i], NAN, NAN, NAN);
    record_samples(record, NULL, 0, 0);
    member_array(record, "steps");
    record_verification(run,
                        &(Verification){.outcome = VERIFY_SKIPPED,
                                        .residual = NAN,
                                        .reason = run->plan.verify ? NULL : "run.verify = off"});
}

void record_samples(json_t *record, const double *samples, int64_t count, double flops)
{
    json_t *multiply = member_object(record, "multiply"), *list = json_array();
    for (int64_t i = 0; i < count; i++)
        json_array_append_new(list, figure_json(samples[i]));
    double median = quantile_of_array(list, 0.5), best = quantile_of_array(list, 0);
    put(multiply, "samples", list);
    put_figure(multiply, "gflops", gflops_of(flops, median));
    put_figure(multiply, "median_seconds", median);
    put_figure(multiply, "best_seconds", best);
    put_figure(multiply, "best_gflops", gflops_of(flops, best));
    put_figure(multiply, "spread", count > 1 ? (quantile_of_array(list, 1) - best) / median : NAN);
    put_flag(multiply, "effective", get_count(record, "config.summa.strassen") > 0);
    put_figure(get(record, "phases.multiply"), "seconds", median);
}

static void put_panel(json_t *step, const Run *run, const StepTiming *timing, Operand operand)
{
    const PanelShape *shape = &run->engine.streams[operand].ring.shape;
    json_t *panel = member_object(step, operand == OPERAND_A ? "a" : "b");
    double seconds = timing->panel_seconds[operand], blocked = timing->blocked_seconds[operand];
    int64_t bytes = shape->extent * timing->depth * ELEMENTS[shape->type].size;
    put_count(panel, "rows", operand == OPERAND_A ? shape->extent : timing->depth);
    put_count(panel, "cols", operand == OPERAND_A ? timing->depth : shape->extent);
    put_count(panel, "bytes", bytes);
    put_flag(panel, "travels", shape->k.owners > 1);
    put_figure(panel, "seconds", seconds);
    put_figure(panel, "megabytes_per_second", (double)bytes / seconds / 1e6);
    put_figure(panel, "blocked_seconds", blocked);
    put_figure(panel, "hidden",
               shape->k.owners > 1 && run->plan.summa.slots > 1 ? 1 - blocked / seconds : NAN);
}

static void put_step(json_t *step, const Run *run, const StepTiming *timing)
{
    int64_t m = run->engine.streams[OPERAND_A].ring.shape.extent,
            n = run->engine.streams[OPERAND_B].ring.shape.extent;
    put_panel(step, run, timing, OPERAND_A);
    put_panel(step, run, timing, OPERAND_B);
    json_t *gemm = member_object(step, "gemm");
    put_count(gemm, "m", m);
    put_count(gemm, "n", n);
    put_count(gemm, "k", timing->depth);
    put_figure(gemm, "seconds", timing->gemm_seconds);
    double flops = element_flops(run->plan.summa.type, m, n, timing->depth);
    put_figure(gemm, "gflops", gflops_of(flops, timing->gemm_seconds));
    put_figure(gemm, "assisted", NAN);
}

void record_multiply(Run *run)
{
    json_t *record = run->job->record;
    const Account *account = &run->account;
    int64_t moved[2] = {account->mpi_bytes, account->shared_bytes};
    all_reduce(moved, 2, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    sort_figures(run->own_samples, (size_t)run->finished);
    record_phase(run, "multiply", quantile_of_sorted(run->own_samples, (size_t)run->finished, 0.5));
    if (!run->job->is_root)
        return;
    record_samples(record, run->samples, run->finished, total_flops(run));
    json_t *multiply = get(record, "multiply");
    put_count(multiply, "network_bytes", moved[0]);
    put_count(multiply, "shared_bytes", moved[1]);
    put_figure(multiply, "assisted", NAN);
    put_figure(multiply, "layer_sum_seconds", account->sum_seconds);
    if (account->total.depth > 0)
        put_step(member_object(multiply, "step_totals"), run, &account->total);
    for (int64_t step = 0; step < account->steps_kept; step++)
        put_step(append_object(get(record, "steps")), run, &account->steps[step]);
}

void record_verification(Run *run, const Verification *verification)
{
    static const char *const OUTCOMES[] = {"passed", "failed", "skipped"};
    json_t *verify = member_object(run->job->record, "verify");
    put_text(verify, "status", OUTCOMES[verification->outcome]);
    put_figure(verify, "residual", verification->residual);
    if (verification->outcome == VERIFY_PASSED && verification->resolution > 0.05 &&
        isfinite(verification->resolution))
        append_text(
            member_array(run->job->record, "warnings"),
            "verification is weak here: rounding could account for errors of %.2g times the "
            "size of C's entries; %s",
            verification->resolution,
            run->plan.summa.strassen ? "a wider matrix.type or fewer Strassen levels tighten it"
                                     : "a wider matrix.type tightens it");
    put_text(verify, "reason", verification->reason);
}
