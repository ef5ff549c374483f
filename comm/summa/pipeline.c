#include "comm/summa/pipeline.h"

#include "kernels/matrix/integers.h"

// True once the layers are summed, or if there are none.
static bool progress(Pipeline *pipeline)
{
    Engine *engine = pipeline->engine;
    stream_progress(&engine->streams[OPERAND_A]);
    stream_progress(&engine->streams[OPERAND_B]);
    return !pipeline->layered || layer_sum_progress(&engine->sum);
}

static void poll_during_product(void *context, double flops)
{
    Pipeline *pipeline = context;
    Observer observer = pipeline->account->observer;
    mail_poll(&pipeline->engine->mail);
    progress(pipeline);
    if (observer.flops_done)
        observer.flops_done(observer.context, flops);
}

// Step by step, so that the links get A and B in the order that the products need them.
static void start_steps(Pipeline *pipeline, int64_t first, int64_t end)
{
    Engine *engine = pipeline->engine;
    for (int64_t step = first; step < min64(end, pipeline->steps); step++)
        for (int operand = OPERAND_A; operand <= OPERAND_B; operand++) {
            stream_start(&engine->streams[operand], step + 1);
            if (engine->plan.slots == 1)
                stream_complete(&engine->streams[operand], step);
        }
}

void pipeline_open(Pipeline *pipeline, Engine *engine, Account *account, View a, View b,
                   Scalar beta, View c)
{
    const Plan *plan = &engine->plan;
    Position at = layout_position(&plan->layout, engine->world->rank);
    int threads = engine->product.spec.threads;
    bool layered = plan->layout.layers > 1;
    int64_t steps = plan_steps(plan, at);
    *pipeline =
        (Pipeline){.engine = engine,
                   .account = account,
                   .layered = layered,
                   .tile = layered ? engine->sum.partial : c,
                   .steps = steps,
                   .first_banded_step = layered ? max64(0, steps - plan->tail) : steps,
                   .bands = layered ? ceil_div(plan_banded_extent(plan, at), plan->band) : 0};
    engine->product.poll = (Poll){poll_during_product, pipeline};
    engine->multiplies++;
    stream_begin(&engine->streams[OPERAND_A], a, &engine->streams[OPERAND_B], threads,
                 engine->multiplies);
    stream_begin(&engine->streams[OPERAND_B], view_transpose(b), &engine->streams[OPERAND_A],
                 threads, engine->multiplies);
    if (layered)
        layer_sum_begin(&engine->sum, beta, c, threads);
    // A layer is left without any of k when there is too little of it.
    if (steps == 0)
        view_scale(pipeline->tile, 0, threads);
    start_steps(pipeline, 0, plan->slots);
}

Band pipeline_whole(const Pipeline *pipeline)
{
    return (Band){{0, pipeline->tile.rows}, {0, pipeline->tile.cols}};
}

Band pipeline_band(const Pipeline *pipeline, int64_t index)
{
    const Plan *plan = &pipeline->engine->plan;
    Band band = pipeline_whole(pipeline);
    Range *cut = plan->layout.deals_rows ? &band.cols : &band.rows;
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
    const PanelStream *streams = engine->streams;
    Range range = panel_range(&streams[OPERAND_A].ring.shape, step);
    int64_t length = engine->plan.merge ? engine->plan.panel : engine->plan.run, nearest = 0;
    Runs runs = {range, length, ceil_div(range.end, length) - range.first / length, 0};
    for (int64_t index = 0, least = INT64_MAX; index < runs.count; index++) {
        int64_t k = runs_at(&runs, index).first;
        int64_t distance =
            stream_distance(&streams[OPERAND_A], k) + stream_distance(&streams[OPERAND_B], k);
        nearest = distance < least ? index : nearest;
        least = min64(least, distance);
    }
    runs.first = nearest;
    return runs;
}

Factor pipeline_factor(Pipeline *pipeline, Operand operand, Range rows, Range k)
{
    PanelStream *stream = &pipeline->engine->streams[operand];
    stream_pack(stream);
    stream_pack(stream->partner);
    return factor_rows(stream_get(stream, k), rows.first, rows.end - rows.first);
}

void pipeline_product(Pipeline *pipeline, int64_t step, Scalar alpha, Factor a, Factor b,
                      Scalar beta, Band band)
{
    double begin = clock_now();
    product_run(
        &pipeline->engine->product, alpha, a, b, beta,
        view_block(pipeline->tile, band.rows.first, band.cols.first, a.view.rows, b.view.rows));
    account_product(pipeline->account, pipeline->engine, step, begin);
}

void pipeline_release(Pipeline *pipeline, int64_t step)
{
    Engine *engine = pipeline->engine;
    PanelTiming timings[2];
    for (int operand = OPERAND_A; operand <= OPERAND_B; operand++)
        timings[operand] = stream_release(&engine->streams[operand]);
    account_step(pipeline->account, engine, step, timings);
    start_steps(pipeline, step + engine->plan.slots, step + engine->plan.slots + 1);
}

void pipeline_sum_band(Pipeline *pipeline)
{
    mail_poll(&pipeline->engine->mail);
    layer_sum_offer(&pipeline->engine->sum);
}

void pipeline_close(Pipeline *pipeline)
{
    Engine *engine = pipeline->engine;
    double begin = clock_now();
    for (int64_t step = pipeline->first_banded_step; step < pipeline->steps; step++)
        pipeline_release(pipeline, step);
    while (!progress(pipeline))
        mail_await(&engine->mail);
    account_end(pipeline->account, engine, begin);
    stream_drain(&engine->streams[OPERAND_A]);
    stream_drain(&engine->streams[OPERAND_B]);
}
