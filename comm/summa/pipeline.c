#include "comm/summa/pipeline.h"

#include "kernels/matrix/integers.h"

// True once the layers are summed, or if there are none.
static bool progress(Pipeline *pipeline)
{
    Engine *engine = pipeline->engine;
    broadcast_progress(&engine->broadcasts[OPERAND_A]);
    broadcast_progress(&engine->broadcasts[OPERAND_B]);
    return !pipeline->layered || layer_sum_progress(&engine->sum);
}

void pipeline_poll(void *pipeline)
{
    requests_poll(&((Pipeline *)pipeline)->engine->requests);
    progress(pipeline);
}

static void poll_during_product(void *context, double flops)
{
    Observer observer = ((Pipeline *)context)->account->observer;
    pipeline_poll(context);
    if (observer.flops_done)
        observer.flops_done(observer.data, flops);
}

// Step by step, so that the links get A and B in the order that the products need them.
static void start_steps(Pipeline *pipeline, int64_t first, int64_t end)
{
    Engine *engine = pipeline->engine;
    for (int64_t step = first;
         step < min64(end, pipeline->steps) && !engine->plan.makers[OPERAND_A]; step++)
        for (int operand = OPERAND_A; operand <= OPERAND_B; operand++) {
            broadcast_start(&engine->broadcasts[operand], step + 1);
            if (engine->plan.slots == 1)
                broadcast_complete(&engine->broadcasts[operand], step);
        }
}

void pipeline_open(Pipeline *pipeline, Engine *engine, Account *account, const Gemm *gemm)
{
    View a = gemm->of[OPERAND_A].view, b = gemm->of[OPERAND_B].view, c = gemm->of[OPERAND_C].view;
    const Plan *plan = &engine->plan;
    Position at = grid_position(&plan->grid, engine->world->rank);
    int threads = engine->product.spec.threads;
    bool layered = plan->grid.layers.size > 1;
    int64_t steps = plan_steps(plan, at);
    *pipeline =
        (Pipeline){.engine = engine,
                   .account = account,
                   .layered = layered,
                   .triangular = gemm_triangular(gemm),
                   .target = layered ? engine->sum.partial : c,
                   .steps = steps,
                   .first_banded_step = layered ? max64(0, steps - plan->tail) : steps,
                   .bands = layered ? ceil_div(plan_banded_extent(plan, at), plan->band) : 0};
    if (pipeline->triangular < OPERANDS)
        pipeline->triangle = gemm->of[pipeline->triangular].triangle;
    engine->product.poll = (Poll){poll_during_product, pipeline};
    engine->world->multiplies++;
    broadcast_begin(&engine->broadcasts[OPERAND_A], engine->world, a,
                    &engine->broadcasts[OPERAND_B], threads);
    broadcast_begin(&engine->broadcasts[OPERAND_B], engine->world, view_transpose(b),
                    &engine->broadcasts[OPERAND_A], threads);
    if (layered)
        layer_sum_begin(&engine->sum, gemm->beta, c, threads);
    // A layer is left without any of k when there is too little of it.
    if (steps == 0)
        view_scale(pipeline->target, 0, threads);
    start_steps(pipeline, 0, plan->slots);
}

Band pipeline_whole(const Pipeline *pipeline)
{
    return (Band){{0, pipeline->target.rows}, {0, pipeline->target.cols}};
}

Band pipeline_band(const Pipeline *pipeline, int64_t index)
{
    const Plan *plan = &pipeline->engine->plan;
    Band band = pipeline_whole(pipeline);
    Range *cut = plan->grid.scatters_rows ? &band.cols : &band.rows;
    *cut = (Range){index * plan->band, min64(cut->end, (index + 1) * plan->band)};
    return band;
}

Range runs_at(const Runs *runs, int64_t index)
{
    int64_t first =
        (runs->range.first / runs->length + (runs->first + index) % runs->count) * runs->length;
    return (Range){max64(first, runs->range.first), min64(first + runs->length, runs->range.end)};
}

Runs pipeline_runs(const Pipeline *pipeline, int64_t step)
{
    const Engine *engine = pipeline->engine;
    const Broadcast *broadcasts = engine->broadcasts;
    Range range = panel_range(&broadcasts[OPERAND_A].ring.shape, step);
    int64_t length = engine->plan.merge ? engine->plan.panel : engine->plan.run, nearest = 0;
    Runs runs = {range, length, ceil_div(range.end, length) - range.first / length, 0};
    for (int64_t index = 0, least = INT64_MAX; index < runs.count; index++) {
        int64_t k = runs_at(&runs, index).first;
        int64_t distance = broadcast_distance(&broadcasts[OPERAND_A], k) +
                           broadcast_distance(&broadcasts[OPERAND_B], k);
        nearest = distance < least ? index : nearest;
        least = min64(least, distance);
    }
    runs.first = nearest;
    return runs;
}

Panel pipeline_panel(Pipeline *pipeline, Operand operand, Range rows, Range k)
{
    Broadcast *broadcast = &pipeline->engine->broadcasts[operand];
    broadcast_pack(broadcast);
    broadcast_pack(broadcast->partner);
    return panel_rows(broadcast_get(broadcast, k), rows.first, rows.end - rows.first);
}

static Structure structure_of(const Pipeline *pipeline, int64_t k, Band band)
{
    const Grid *grid = &pipeline->engine->plan.grid;
    Position at = grid_position(grid, pipeline->engine->world->rank);
    Axis m = grid_m_axis(grid, at), n = grid_n_axis(grid, at), all_of_k = axis_whole(grid->k);
    Triangle triangle = pipeline->triangle;
    if (pipeline->triangular == OPERAND_A)
        return (Structure){OF_A, mask_from(&(Mask){triangle, {m, all_of_k}}, band.rows.first, k)};
    if (pipeline->triangular == OPERAND_B)
        return (Structure){OF_B, mask_from(&(Mask){triangle_transposed(triangle), {n, all_of_k}},
                                           band.cols.first, k)};
    return (Structure){OF_C,
                       mask_from(&(Mask){triangle, {m, n}}, band.rows.first, band.cols.first)};
}

void pipeline_product(Pipeline *pipeline, int64_t step, int64_t k, Scalar alpha, Panel a, Panel b,
                      Scalar beta, Band band)
{
    double begin = clock_now();
    Structure structure;
    bool trims = pipeline->triangle.side != WHOLE;
    if (trims)
        structure = structure_of(pipeline, k, band);
    product_run(
        &pipeline->engine->product, alpha, a, b, beta,
        view_block(pipeline->target, band.rows.first, band.cols.first, a.view.rows, b.view.rows),
        trims ? &structure : NULL);
    account_product(pipeline->account, pipeline->engine, step, begin);
}

void pipeline_release(Pipeline *pipeline, int64_t step)
{
    Engine *engine = pipeline->engine;
    PanelTiming timings[2];
    for (int operand = OPERAND_A; operand <= OPERAND_B; operand++)
        timings[operand] = broadcast_release(&engine->broadcasts[operand]);
    account_step(pipeline->account, engine, step, timings);
    start_steps(pipeline, step + engine->plan.slots, step + engine->plan.slots + 1);
}

void pipeline_sum_band(Pipeline *pipeline)
{
    requests_poll(&pipeline->engine->requests);
    layer_sum_offer(&pipeline->engine->sum);
}

void pipeline_close(Pipeline *pipeline)
{
    Engine *engine = pipeline->engine;
    double begin = clock_now();
    for (int64_t step = pipeline->first_banded_step; step < pipeline->steps; step++)
        pipeline_release(pipeline, step);
    while (!progress(pipeline))
        requests_await(&engine->requests);
    account_end(pipeline->account, engine, begin);
    broadcast_end(&engine->broadcasts[OPERAND_A]);
    broadcast_end(&engine->broadcasts[OPERAND_B]);
}
