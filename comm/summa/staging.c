#include "comm/summa/staging.h"

#include <math.h>

#include "comm/summa/multiply.h"
#include "instrument/region.h"

// A slab's operands as its plan wants them: copies of those that move, and the others themselves.
typedef struct {
    Gemm gemm;
    char *for_moving;
} Staged;

// A copy is stored the same way round as its original, so that moving it transposes nothing.
static Staged arrange_copies(const World *world, const Slab *slab, const Plan *plan, Arena *arena)
{
    Staged staged = {slab->gemm, NULL};
    int64_t largest = -1;
    for (int operand = 0; operand < OPERANDS; operand++)
        if (plan->moves[operand]) {
            const Matrix *original = &slab->gemm.of[operand];
            Matrix *copy = &staged.gemm.of[operand];
            *copy = matrix_like(original, grid_layout(&plan->grid, operand), world->rank, arena);
            // Mirrored entries come from outside the slab.
            const Matrix *source =
                matrix_is_mirrored(original) ? &slab->whole->of[operand] : original;
            largest = max64(largest, max64(view_bytes(copy->view), view_bytes(source->view)));
        }
    if (largest >= 0)
        staged.for_moving = arena_take(arena, redistribute_bytes(world->size, (double)largest));
    return staged;
}

// A smaller call may get another plan that needs more, but no more than copies of these matrices.
static int64_t spare_bytes(const Executor *executor, const Plan *plan)
{
    const World *world = executor->world;
    double m = (double)plan->grid.m, n = (double)plan->grid.n, k = (double)plan->grid.k;
    double room = (executor->planner.problem.memory - plan->node_bytes) / world->largest_node;
    double wanted = plan->node_bytes / world->largest_node + (4 << 20) +
                    2 * (m * n + m * k + k * n) * (double)ELEMENTS[plan->type].size / world->size;
    return executor->planner.given ? 0 : (int64_t)fmax(0, fmin(wanted, room)) >> 20 << 20;
}

static void copy_inputs(Executor *executor, const Slab *slab, Staged *staged)
{
    const bool *moves = executor->engine->plan.moves;
    Mover mover = executor_mover(executor, staged->for_moving);
    for (int operand = OPERAND_A; operand <= OPERAND_B; operand++) {
        if (!moves[operand])
            continue;
        const Matrix *whole = &slab->whole->of[operand];
        Matrix *copy = &staged->gemm.of[operand];
        Range k = slab->ranges[ALONG_K];
        double begin = clock_now();
        redistribute_block(&mover, copy, whole, operand == OPERAND_A ? slab->ranges[ALONG_M] : k,
                           operand == OPERAND_A ? k : slab->ranges[ALONG_N]);
        executor_count_move(executor, begin);
    }
}

static void multiply_slab(Executor *executor, const Slab *slab, Staged *staged)
{
    const Matrix *c = &slab->gemm.of[OPERAND_C];
    Gemm *gemm = &staged->gemm;
    bool c_moves = executor->engine->plan.moves[OPERAND_C];
    copy_inputs(executor, slab, staged);
    gemm->beta = c_moves ? 0 : gemm->beta;
    gemm->of[OPERAND_C].triangle = c->triangle;
    summa_multiply(executor->engine, executor->account, gemm);
    if (!c_moves)
        return;
    Mover mover = executor_mover(executor, staged->for_moving);
    double begin = clock_now();
    redistribute(&mover, c, slab->gemm.beta, 1, &gemm->of[OPERAND_C]);
    executor_count_move(executor, begin);
}

int64_t staging_multiply(Executor *executor, const Gemm *gemm)
{
    const World *world = executor->world;
    Slabs slabs;
    int64_t sum_depth = 0;
    if (gemm_is_idle(gemm))
        executor_scale(executor, &gemm->of[OPERAND_C], gemm->beta);
    if (gemm_is_idle(gemm) || !executor_plans(executor) ||
        !slabs_choose(&executor->planner, gemm, world->rank, &slabs, executor->status))
        return 1;
    for (int64_t index = 0; index < slabs_count(&slabs) && executor_plans(executor); index++) {
        Slab slab;
        Arena sizes = {0};
        uint64_t key;
        slabs_at(&slabs, index, world->rank, &slab);
        const Plan *plan = slab_plan(&executor->planner, &slab, &key);
        arrange_copies(world, &slab, plan, &sizes);
        executor->spare = spare_bytes(executor, plan);
        sum_depth = max64(sum_depth, plan_sum_depth(plan));
        predict_multiply(executor->prediction, plan, slab.gemm.of);
        if (executor_arrange(executor, plan, key, sizes.used)) {
            Staged staged =
                arrange_copies(world, &slab, plan, &(Arena){executor->engine->workspace.data, 0});
            multiply_slab(executor, &slab, &staged);
        }
    }
    return (sum_depth + 1) * slabs_along(&slabs, ALONG_K);
}
