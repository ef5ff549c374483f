#include "app/summa/multiply.h"

#include <math.h>
#include <stdlib.h>

#include "instrument/base/memory.h"
#include "instrument/region.h"
#include "kernels/integers.h"

static const char *const PANEL_NAMES[2] = {"panel of A", "panel of B"};

static void keep_panels_moving(void *context, double flops)
{
    Summa *summa = context;
    panel_stream_progress(&summa->streams[OPERAND_A]);
    panel_stream_progress(&summa->streams[OPERAND_B]);
    if (summa->observer.function)
        summa->observer.function(summa->observer.context, flops);
}

GroupResult summa_create(Summa *summa, const Plan *plan, const Grid *grid, const Blocking *blocking,
                         int threads, int64_t steps_kept)
{
    *summa = (Summa){.plan = plan, .grid = grid, .steps_kept = steps_kept};
    summa->steps = allocate((size_t)steps_kept, sizeof *summa->steps);
    GroupResult result = GROUP_READY;
    for (int operand = OPERAND_A; operand <= OPERAND_B && result == GROUP_READY && !plan->idle;
         operand++) {
        PanelShape shape = plan_panel_shape(plan, blocking, operand, grid->at);
        result = panel_stream_create(&summa->streams[operand], grid->world,
                                     operand == OPERAND_A ? grid->row : grid->col, &shape,
                                     plan->shared, threads);
        summa->streams[operand].partner = &summa->streams[!operand];
    }
    if (result != GROUP_READY)
        return result;
    ProductSpec spec = plan_product_spec(plan, blocking, threads, grid->at);
    bool ready =
        product_create(&summa->product, &spec) &&
        (plan->layout.layers == 1 || layer_sum_create(&summa->sum, grid, plan->type, threads));
    summa->product.poll = (Poll){keep_panels_moving, summa};
    return all_true(ready, MPI_COMM_WORLD) ? GROUP_READY : GROUP_NO_MEMORY;
}

void summa_destroy(Summa *summa)
{
    for (int operand = OPERAND_A; operand <= OPERAND_B; operand++)
        if (summa->streams[operand].partner)
            panel_stream_destroy(&summa->streams[operand]);
    product_destroy(&summa->product);
    layer_sum_destroy(&summa->sum);
    free(summa->steps);
    *summa = (Summa){0};
}

// A step is multiplied in runs of k that have one owner in each of A and B. The order of k is
// free, so they start with the one that has least far to come. The order depends on the plan
// alone, never on what has arrived, and so a repeated run gives the same bits.
typedef struct {
    int64_t number;
    Range range;
    int64_t origin, length, runs, first_run, runs_done;
    StepTiming timing;
} Step;

static Range run_at(const Step *step, int64_t index)
{
    int64_t first = step->origin + index % step->runs * step->length;
    return (Range){max64(first, step->range.first), min64(first + step->length, step->range.end)};
}

static int distance_of_run(const Summa *summa, const Step *step, int64_t index)
{
    int64_t k = run_at(step, index).first;
    return (int)(panel_stream_distance(&summa->streams[OPERAND_A], k) +
                 panel_stream_distance(&summa->streams[OPERAND_B], k));
}

static Step step_at(const Summa *summa, int64_t number)
{
    const PanelShape *shape = &summa->streams[OPERAND_A].shape;
    const Layout *layout = &summa->plan->layout;
    Range range = panel_range(shape, number);
    int64_t depth = range.end - range.first;
    Step step = {number, range, range.first, depth, .runs = 1, .timing = {.depth = depth}};
    if (summa->plan->merge || layout->rows * layout->cols == 1)
        return step;
    step.origin -= (range.first - shape->k.offset) % layout->kblock;
    step.length = layout->kblock;
    step.runs = ceil_div(range.end - step.origin, layout->kblock);
    for (int64_t index = 1; index < step.runs; index++)
        if (distance_of_run(summa, &step, index) < distance_of_run(summa, &step, step.first_run))
            step.first_run = index;
    return step;
}

static bool next_run_crosses_nodes(const Summa *summa, const Step *step)
{
    return distance_of_run(summa, step, step->first_run + step->runs_done) >= DISTANCE_OTHER_NODE;
}

static void start_panels(Summa *summa, int64_t step)
{
    for (PanelStream *stream = summa->streams; stream < summa->streams + 2; stream++) {
        panel_stream_start(stream, step);
        if (summa->plan->slots == 1)
            panel_stream_complete(stream);
    }
}

// C = beta * C + alpha * A[:, run] * B[run, :], for the step's next run.
static void multiply_run(Summa *summa, Step *step, Scalar alpha, Scalar beta, View c)
{
    Range run = run_at(step, step->first_run + step->runs_done++);
    panel_stream_pack(&summa->streams[OPERAND_A]);
    panel_stream_pack(&summa->streams[OPERAND_B]);
    Factor a = panel_stream_get(&summa->streams[OPERAND_A], run);
    Factor b = panel_stream_get(&summa->streams[OPERAND_B], run);
    double begin = clock_now();
    product_run(&summa->product, alpha, a, b, beta, c);
    double end = clock_now();
    step->timing.gemm_seconds += end - begin;
    timeline_step("local gemm", step->number, begin, end);
    for (int operand = OPERAND_A; operand <= OPERAND_B; operand++) {
        double *packing = &summa->product.pack_seconds[operand];
        if (summa->streams[operand].group.size == 1) {
            step->timing.panel_seconds[operand] += *packing;
            step->timing.gemm_seconds -= *packing;
        }
        *packing = 0;
    }
}

static void release_panels(Summa *summa, Step *step)
{
    StepTiming *timing = &step->timing;
    for (int operand = OPERAND_A; operand <= OPERAND_B; operand++) {
        PanelStream *stream = &summa->streams[operand];
        PanelTiming panel = panel_stream_release(stream);
        if (stream->group.size > 1) {
            timing->panel_seconds[operand] = panel.end - panel.begin;
            timing->blocked_seconds[operand] = fmin(panel.blocked, panel.end - panel.begin);
            timeline_transfer(PANEL_NAMES[operand], step->number, panel.begin, panel.end);
        } else {
            // BLIS's public gemm does not say how long it packed.
            if (!summa->plan->packed)
                timing->panel_seconds[operand] = NAN;
            timing->blocked_seconds[operand] = timing->panel_seconds[operand];
        }
        summa->total.panel_seconds[operand] += timing->panel_seconds[operand];
        summa->total.blocked_seconds[operand] += timing->blocked_seconds[operand];
    }
    summa->total.depth += timing->depth;
    summa->total.gemm_seconds += timing->gemm_seconds;
    if (step->number < summa->steps_kept)
        summa->steps[step->number] = *timing;
}

static void multiply_layer(Summa *summa, Scalar alpha, Scalar beta, View c)
{
    int64_t steps = plan_steps(summa->plan, summa->grid->at), started = 0;
    if (steps == 0)
        view_scale(c, beta, summa->product.spec.threads);
    Step next = steps > 0 ? step_at(summa, 0) : (Step){0};
    for (int64_t number = 0; number < steps; number++) {
        Step step = next;
        while (started < min64(steps, number + summa->plan->slots))
            start_panels(summa, started++);
        if (number + 1 < steps)
            next = step_at(summa, number + 1);
        for (; step.runs_done < step.runs; beta = 1) {
            // While the network is busy with this step, the node's own share of the next is done.
            bool ahead = number + 1 < started && next.runs_done == 0 && next.runs > 1 &&
                         next_run_crosses_nodes(summa, &step) &&
                         !next_run_crosses_nodes(summa, &next);
            multiply_run(summa, ahead ? &next : &step, alpha, beta, c);
        }
        release_panels(summa, &step);
    }
    for (PanelStream *stream = summa->streams; stream < summa->streams + 2; stream++) {
        panel_stream_drain(stream);
        summa->mpi_bytes += stream->mpi_bytes;
        summa->shared_bytes += stream->shared_bytes;
        stream->mpi_bytes = stream->shared_bytes = 0;
    }
}

void summa_multiply(Summa *summa, Scalar alpha, View a, View b, Scalar beta, View c)
{
    summa->total = (StepTiming){0};
    summa->mpi_bytes = summa->shared_bytes = 0;
    summa->sum_seconds = NAN;
    summa->streams[OPERAND_A].source = a;
    summa->streams[OPERAND_B].source = view_transpose(b);
    if (summa->plan->layout.layers == 1 || summa->plan->idle) {
        multiply_layer(summa, alpha, beta, c);
        return;
    }
    multiply_layer(summa, alpha, 0, summa->sum.partial);
    double begin = clock_now();
    summa->mpi_bytes += layer_sum_run(&summa->sum, beta, c, summa->product.spec.threads);
    summa->sum_seconds = clock_now() - begin;
    timeline_step("sum of layers", 0, begin, begin + summa->sum_seconds);
}
