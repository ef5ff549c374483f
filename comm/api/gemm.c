// One call: each rank checks its arguments, plans and lays out its workspace; one collective makes
// sure that all have; and then they multiply.
#include "kernels/matrix/team.h"
#include <math.h>

#include "comm/api/arguments.h"
#include "comm/api/check.h"
#include "comm/api/slabs.h"
#include "kernels/matrix/integers.h"

typedef struct {
    Call call;
    Placing placing;
    Staging staging;
} Slab;

static bool is_idle(const Call *call)
{
    const Distribution *a = &call->of[OPERAND_A].where, *c = &call->of[OPERAND_C].where;
    return call->alpha == 0 || a->cols.extent == 0 || c->rows.extent == 0 || c->cols.extent == 0;
}

// A smaller call may get another plan that needs more, but no more than copies of these matrices.
static int64_t spare_bytes(const gridmul_context *context, const Slab *slab, int64_t most)
{
    double room =
        (context_memory(context) - slab->placing.node_bytes) / context->world.largest_node;
    double wanted = slab->placing.node_bytes / context->world.largest_node + (4 << 20);
    for (int operand = 0; operand < OPERANDS; operand++) {
        const Distribution *where = &slab->call.of[operand].where;
        wanted += 2 * (double)where->rows.extent * (double)where->cols.extent *
                  (double)ELEMENTS[slab->call.type].size / context->world.size;
    }
    return (int64_t)fmax(0, fmin(fmin(wanted, room), (double)most)) >> 20 << 20;
}

static Readiness arrange_slab(gridmul_context *context, const Slabs *slabs, int64_t index,
                              Slab *slab)
{
    const World *world = &context->world;
    Engine *engine = &context->engine;
    slab->call = slabs_call(slabs, index, world->rank);
    slab->placing = *slabs_placing(context, slabs, &slab->call);
    const Plan *plan = &slab->placing.plan;
    ProductSpec spec =
        plan_product_spec(plan, &context->blockings[plan->type], context_threads(context),
                          layout_position(&plan->layout, world->rank));
    spec.kernel = context->kernels[plan->type];
    Arena sizes = {0};
    staging_arrange(&slab->call, &slab->placing, world, &sizes);
    Readiness readiness =
        engine_arrange(engine, plan, &spec, sizes.used, spare_bytes(context, slab, INT64_MAX / 2));
    slab->staging =
        staging_arrange(&slab->call, &slab->placing, world, &(Arena){engine->workspace.data, 0});
    return readiness;
}

static bool reserve_for_checking(gridmul_context *context, const Call *call)
{
    int64_t bytes = call->beta != 0 ? view_bytes(call->of[OPERAND_C].view) : 0;
    if (bytes > context->initial_c.bytes) {
        buffer_free(&context->initial_c);
        if (!buffer_allocate(&context->initial_c, bytes))
            return false;
    }
    return engine_reserve(&context->engine, check_bytes(call), 0, 1);
}

// The workspace only grows, also in a call that then fails. False when what earlier calls left
// takes it past the limit.
static bool count_workspace(gridmul_context *context, const Slabs *slabs)
{
    context->own_bytes = fmax(context->own_bytes, slabs->own_bytes);
    context->ring_bytes = fmax(context->ring_bytes, slabs->ring_bytes);
    context->copy_bytes = fmax(context->copy_bytes, slabs->copy_bytes);
    double needed = slabs->own_bytes + slabs->ring_bytes + slabs->copy_bytes;
    double held = context->own_bytes + context->ring_bytes + context->copy_bytes;
    return held <= fmax(needed, context_memory(context));
}

// Leaves the first slab arranged, unless some slab is not ready.
static Readiness arrange_slabs(gridmul_context *context, const Call *call, Slabs *slabs, Slab *slab)
{
    Readiness readiness = ENGINE_READY;
    *slabs = slabs_none(context, call);
    // A plan for fewer threads than this rank has would pass the limit, and is about to be redone.
    if (context_threads(context) > context->most_threads ||
        (!is_idle(call) && !slabs_choose(context, call, slabs)))
        return ENGINE_READY;
    if (!count_workspace(context, slabs))
        return ENGINE_OVERGROWN;
    if (context->options.verify && !reserve_for_checking(context, call))
        return ENGINE_NO_MEMORY;
    for (int64_t index = slabs_count(slabs) - 1; index >= 0 && readiness == ENGINE_READY; index--)
        readiness = arrange_slab(context, slabs, index, slab);
    return readiness;
}

static void provide_window(gridmul_context *context, const Slab *slab, Readiness readiness)
{
    enum { MOST_SPARE_IN_A_WINDOW = 16 << 20 };
    int64_t spare = (int64_t)all_reduce_figure(
        (double)spare_bytes(context, slab, MOST_SPARE_IN_A_WINDOW), MPI_MIN, context->world.comm);
    if (readiness == ENGINE_NO_SHARED_MEMORY || !engine_grow_window(&context->engine, spare)) {
        window_close(&context->engine.window);
        context->lacks_shared_memory = true;
    }
}

// A warm call goes round once.
static bool get_ready(gridmul_context *context, const Call *call, Slabs *slabs, Slab *slab)
{
    for (;;) {
        int planned_threads = context->most_threads;
        Vote vote = {.arguments = arguments_call_key(context, call)};
        if (context->status.code == 0)
            vote.readiness = arrange_slabs(context, call, slabs, slab);
        context_require_memory(context, vote.readiness != ENGINE_NO_MEMORY);
        context_agree(context, &vote);
        // Ranks learn here of a change in each other's threads, on which plans and memory depend.
        if (planned_threads != context->most_threads && context->status.code != EXIT_INPUT) {
            status_clear(&context->status);
            continue;
        }
        if (context->status.code != 0)
            return false;
        if (vote.readiness == ENGINE_READY)
            return true;
        if (vote.readiness == ENGINE_OVERGROWN)
            gridmul_release(context);
        else
            provide_window(context, slab, vote.readiness);
    }
}

static gridmul_step public_step(const StepTiming *step)
{
    return (gridmul_step){step->depth,
                          {step->panel_seconds[OPERAND_A], step->panel_seconds[OPERAND_B]},
                          {step->blocked_seconds[OPERAND_A], step->blocked_seconds[OPERAND_B]},
                          step->gemm_seconds};
}

static void report_flops(void *data, double flops)
{
    const gridmul_context *context = data;
    if (context->observer.flops_done)
        context->observer.flops_done(context->observer.data, flops);
}

static void report_step(void *data, const StepTiming *timing)
{
    const gridmul_context *context = data;
    gridmul_step step = public_step(timing);
    if (context->observer.step_done)
        context->observer.step_done(context->observer.data, &step);
}

static void multiply_slabs(gridmul_context *context, const Slabs *slabs, Slab *slab)
{
    gridmul_timings *timings = &context->timings;
    Account account = account_begin((Observer){report_flops, report_step, context});
    int64_t sum_depth = 0;
    for (int64_t index = 0; index < slabs_count(slabs); index++) {
        if (index > 0) {
            arrange_slab(context, slabs, index, slab);
            all_barrier(context->world.comm);
        }
        timings->moving_seconds += staging_multiply(&slab->staging, &slab->call, &slab->placing,
                                                    &context->engine, &account);
        sum_depth = max64(sum_depth, plan_sum_depth(&slab->placing.plan));
    }
    timings->steps = public_step(&account.total);
    timings->sum_seconds = account.sum_seconds;
    timings->network_bytes = account.mpi_bytes;
    timings->shared_bytes = account.shared_bytes;
    context->rounding.k = slabs->call->of[OPERAND_A].where.cols.extent;
    context->rounding.sum_depth = (sum_depth + 1) * slabs->parts[ALONG_K];
    context->rounding.strassen = slab->placing.plan.strassen;
}

static void multiply(gridmul_context *context, const Call *call, const Slabs *slabs, Slab *slab)
{
    Distributed initial_c = call->of[OPERAND_C];
    View c = initial_c.view;
    double begin = clock_now();
    if (context->options.verify && call->beta != 0) {
        initial_c.view = view_dense(context->initial_c.data, c.type, c.rows, c.cols);
        view_copy_parallel(initial_c.view, c, context_threads(context));
    }
    double copying = clock_now() - begin;
    if (is_idle(call))
        view_scale(c, call->beta, context_threads(context));
    else
        multiply_slabs(context, slabs, slab);
    if (!context->options.verify)
        return;
    begin = clock_now();
    engine_reserve(&context->engine, check_bytes(call), 0, 1);
    check_call(context, call, &initial_c);
    context->timings.verify_seconds = copying + clock_now() - begin;
}

static void note_plan(gridmul_context *context, const Call *call, const Slabs *slabs,
                      const Slab *slab)
{
    gridmul_timings *timings = &context->timings;
    const Layout *layout = &slab->placing.plan.layout;
    bool idle = is_idle(call);
    timings->workspace_bytes = context->engine.touched + context->engine.populated[0] +
                               context->engine.populated[1] + context->initial_c.bytes;
    timings->slabs = idle ? 0 : slabs_count(slabs);
    timings->rows = idle ? context->grid[0].size : layout->rows;
    timings->cols = idle ? context->grid[1].size : layout->cols;
    timings->layers = idle ? context->grid[2].size : layout->layers;
    timings->shared = !idle && slab->placing.plan.shared;
    for (int operand = 0; operand < OPERANDS; operand++)
        timings->moved[operand] = !idle && slab->placing.moves[operand];
}

static int run_call(gridmul_context *context, char transa, char transb, const void *alpha,
                    const gridmul_matrix *a, const gridmul_matrix *b, const void *beta,
                    const gridmul_matrix *c, bool multiplies)
{
    if (!context)
        return GRIDMUL_BAD_ARGUMENT;
    Call call = {0};
    Slabs slabs = {.call = &call};
    Slab slab = {.call = {0}};
    traps_hold();
    double begin = clock_now();
    status_clear(&context->status);
    context->timings = (gridmul_timings){.sum_seconds = NAN, .verify_seconds = NAN};
    context->verification = (gridmul_verification){.residual = NAN, .resolution = NAN};
    arguments_call(context, transa, transb, alpha, a, b, beta, c, &call);
    bool ready = get_ready(context, &call, &slabs, &slab);
    context->timings.setup_seconds = clock_now() - begin;
    if (ready)
        note_plan(context, &call, &slabs, &slab);
    if (ready && multiplies)
        multiply(context, &call, &slabs, &slab);
    context->timings.seconds = clock_now() - begin;
    traps_restore();
    return context->status.code;
}

int gridmul_gemm(gridmul_context *context, char transa, char transb, const void *alpha,
                 const gridmul_matrix *a, const gridmul_matrix *b, const void *beta,
                 gridmul_matrix *c)
{
    return run_call(context, transa, transb, alpha, a, b, beta, c, true);
}

int gridmul_prepare(gridmul_context *context, char transa, char transb, const void *alpha,
                    const gridmul_matrix *a, const gridmul_matrix *b, const void *beta,
                    const gridmul_matrix *c)
{
    return run_call(context, transa, transb, alpha, a, b, beta, c, false);
}
