#include "comm/summa/staging.h"

#include <math.h>

#include "comm/layout/redistribute.h"
#include "comm/summa/multiply.h"
#include "kernels/matrix/integers.h"

// A copy is stored the same way round as its original, so that moving it transposes nothing.
static void arrange_copies(Staging *staging, const Plan *plan, Arena *arena)
{
    int64_t largest = -1;
    for (int operand = 0; operand < OPERANDS; operand++)
        if (plan->moves[operand]) {
            const Matrix *original = &staging->slab.of[operand];
            Matrix *copy = &staging->copies[operand];
            *copy = matrix_like(original, grid_layout(&plan->grid, operand), staging->world->rank,
                                arena);
            largest = max64(largest, max64(view_bytes(copy->view), view_bytes(original->view)));
        }
    if (largest >= 0)
        staging->for_moving =
            arena_take(arena, redistribute_bytes(staging->world->size, (double)largest));
}

// A smaller call may get another plan that needs more, but no more than copies of these matrices.
static int64_t spare_bytes(const Staging *staging, const Plan *plan)
{
    const World *world = staging->world;
    double m = (double)plan->grid.m, n = (double)plan->grid.n, k = (double)plan->grid.k;
    double room = (staging->planner.problem.memory - plan->node_bytes) / world->largest_node;
    double wanted = plan->node_bytes / world->largest_node + (4 << 20) +
                    2 * (m * n + m * k + k * n) * (double)ELEMENTS[plan->type].size / world->size;
    return staging->planner.given ? 0 : (int64_t)fmax(0, fmin(wanted, room)) >> 20 << 20;
}

static Need arrange_slab(Staging *staging, int64_t index)
{
    Engine *engine = staging->engine;
    World *world = staging->world;
    Arena sizes = {0};
    uint64_t key;
    staging->slab = slabs_at(&staging->slabs, index, world->rank);
    const Plan *plan = slab_plan(&staging->planner, &staging->slab, &key);
    arrange_copies(staging, plan, &sizes);
    staging->spare = spare_bytes(staging, plan);
    staging->sum_depth = max64(staging->sum_depth, plan_sum_depth(plan));
    key = key_mix(key, (uint64_t)(sizes.used << 11 | staging->threads));
    if (engine->arranged != key) {
        ProductSpec spec = plan_product_spec(plan, staging->blocking, staging->threads,
                                             grid_position(&plan->grid, world->rank));
        spec.kernel = *staging->kernel;
        Need need = engine_arrange(engine, world, plan, &spec, sizes.used, staging->spare);
        if (need != NEED_NOTHING)
            return need;
        engine->arranged = key;
    }
    arrange_copies(staging, plan, &(Arena){engine->workspace.data, 0});
    engine_reset(engine);
    return NEED_NOTHING;
}

Need staging_prepare(Staging *staging)
{
    Need need = NEED_NOTHING;
    for (int64_t index = slabs_count(&staging->slabs); index-- > 0 && need == NEED_NOTHING;)
        need = arrange_slab(staging, index);
    return need;
}

static void move(const Staging *staging, Account *account, Matrix to, double keep, Matrix from)
{
    double begin = clock_now();
    account->total.network_bytes += redistribute(staging->world, to, keep, from,
                                                 staging->world->slow_links, staging->for_moving);
    account->total.moving_seconds += clock_now() - begin;
}

static void multiply_slab(Staging *staging, Account *account)
{
    const Gemm *slab = &staging->slab;
    const Matrix *c = &slab->of[OPERAND_C], *copies = staging->copies;
    const bool *moves = staging->engine->plan.moves;
    View views[OPERANDS];
    for (int operand = 0; operand < OPERANDS; operand++) {
        views[operand] = moves[operand] ? copies[operand].view : slab->of[operand].view;
        if (moves[operand] && operand != OPERAND_C)
            move(staging, account, copies[operand], 0, slab->of[operand]);
    }
    summa_multiply(staging->engine, account, slab->alpha, views[OPERAND_A], views[OPERAND_B],
                   moves[OPERAND_C] ? 0 : slab->beta, views[OPERAND_C]);
    if (!moves[OPERAND_C])
        return;
    if (cimag(slab->beta) != 0)
        view_scale(c->view, slab->beta, staging->threads);
    move(staging, account, *c, cimag(slab->beta) != 0 ? 1 : creal(slab->beta), copies[OPERAND_C]);
}

void staging_multiply(Staging *staging, Account *account)
{
    for (int64_t index = 0; index < slabs_count(&staging->slabs); index++) {
        if (index > 0) {
            engine_await_readers(staging->engine);
            arrange_slab(staging, index);
            board_exchange(&staging->world->board, NULL, 0);
        }
        multiply_slab(staging, account);
    }
}
