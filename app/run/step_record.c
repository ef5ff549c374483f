#include "app/run/step_record.h"

#include <math.h>

#include "instrument/base/json.h"

static int64_t extent_of(const Plan *plan, Operand operand)
{
    return axis_count(
        (operand == OPERAND_A ? grid_m_axis : grid_n_axis)(&plan->grid, (Position){0}));
}

static void put_panel(json_t *step, const Plan *plan, const gridmul_step *timing, Operand operand)
{
    json_t *panel = member_object(step, operand == OPERAND_A ? "a" : "b");
    double seconds = timing->panel_seconds[operand], blocked = timing->blocked_seconds[operand];
    int64_t extent = extent_of(plan, operand),
            bytes = extent * timing->depth * ELEMENTS[plan->type].size;
    bool travels = grid_line(&plan->grid, operand, 0).size > 1;
    put_count(panel, "rows", operand == OPERAND_A ? extent : timing->depth);
    put_count(panel, "cols", operand == OPERAND_A ? timing->depth : extent);
    put_count(panel, "bytes", bytes);
    put_flag(panel, "travels", travels);
    put_figure(panel, "seconds", seconds);
    put_figure(panel, "megabytes_per_second", (double)bytes / seconds / 1e6);
    put_figure(panel, "blocked_seconds", blocked);
    put_figure(panel, "hidden", travels && plan->slots > 1 ? 1 - blocked / seconds : NAN);
}

static void put_step(json_t *step, const Plan *plan, const gridmul_step *timing)
{
    int64_t m = extent_of(plan, OPERAND_A), n = extent_of(plan, OPERAND_B);
    put_panel(step, plan, timing, OPERAND_A);
    put_panel(step, plan, timing, OPERAND_B);
    json_t *gemm = member_object(step, "gemm");
    put_count(gemm, "m", m);
    put_count(gemm, "n", n);
    put_count(gemm, "k", timing->depth);
    put_figure(gemm, "seconds", timing->product_seconds);
    double flops = element_flops(plan->type, m, n, timing->depth);
    put_figure(gemm, "gflops", flops > 0 ? flops / timing->product_seconds / 1e9 : NAN);
}

void record_steps(json_t *record, const Plan *plan, const gridmul_timings *timings,
                  const gridmul_step *steps, int64_t count)
{
    json_t *multiply = get(record, "multiply");
    put_figure(multiply, "layer_sum_seconds", timings->sum_seconds);
    if (timings->steps.depth > 0)
        put_step(member_object(multiply, "step_totals"), plan, &timings->steps);
    for (int64_t step = 0; step < count; step++)
        put_step(append_object(get(record, "steps")), plan, &steps[step]);
}

void record_step_times(json_t *record, const MatrixOperation *operation, const Spent *spent,
                       const gridmul_step *steps, int64_t count)
{
    json_t *times = member_object(get(record, "multiply"), "times");
    put_figure(times, "panel_seconds", operation->solves ? spent->panel_seconds : NAN);
    put_figure(times, "swap_seconds", operation->pivots ? spent->swap_seconds : NAN);
    put_figure(times, "update_seconds", spent->product_seconds);
    put_figure(times, "blocked_seconds", spent->blocked_seconds);
    put_figure(times, "moving_seconds", spent->moving_seconds);
    for (const gridmul_step *timing = steps; timing < steps + count; timing++) {
        json_t *step = append_object(get(record, "steps"));
        put_count(step, "depth", timing->depth);
        put_figure(step, "update_seconds", timing->product_seconds);
        put_figure(step, "blocked_seconds",
                   timing->blocked_seconds[OPERAND_A] + timing->blocked_seconds[OPERAND_B]);
    }
}
