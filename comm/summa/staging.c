#include "comm/summa/staging.h"

#include "comm/layout/matrix.h"
#include "comm/layout/redistribute.h"
#include "comm/summa/multiply.h"
#include "kernels/matrix/integers.h"

// A copy is stored the same way round as its original, so that moving it transposes nothing.
static Distributed copy_of(Distributed original, Distribution where, int rank, Arena *arena)
{
    Distributed copy = {.where = original.transposed ? distribution_transposed(where) : where};
    Part part = distribution_part(copy.where, rank);
    copy.view = view_padded(arena_take(arena, matrix_bytes(part, original.view.type)),
                            original.view.type, axis_count(part.rows), axis_count(part.cols));
    copy.view.conjugate = original.view.conjugate;
    return original.transposed ? distributed_transposed(copy) : copy;
}

Staging staging_arrange(const Call *call, const Placing *placing, const World *world, Arena *arena)
{
    Staging staging = {.of = {call->of[OPERAND_A], call->of[OPERAND_B], call->of[OPERAND_C]}};
    int64_t largest = -1;
    for (int operand = 0; operand < OPERANDS; operand++)
        if (placing->moves[operand]) {
            staging.of[operand] =
                copy_of(call->of[operand], distribution_of(&placing->plan.layout, operand),
                        world->rank, arena);
            largest = max64(largest, max64(view_bytes(staging.of[operand].view),
                                           view_bytes(call->of[operand].view)));
        }
    if (largest >= 0)
        staging.for_moving = arena_take(arena, redistribute_bytes(world->size, (double)largest));
    return staging;
}

double staging_multiply(const Staging *staging, const Call *call, const Placing *placing,
                        Engine *engine, Account *account)
{
    const Distributed *of = staging->of, *c = &call->of[OPERAND_C];
    bool c_moves = placing->moves[OPERAND_C];
    double begin = clock_now();
    for (int operand = OPERAND_A; operand <= OPERAND_B; operand++)
        if (placing->moves[operand])
            account->mpi_bytes += redistribute(engine->world, of[operand], 0, call->of[operand],
                                               engine->slow_links, staging->for_moving);
    double seconds = clock_now() - begin;
    summa_multiply(engine, account, call->alpha, of[OPERAND_A].view, of[OPERAND_B].view,
                   c_moves ? 0 : call->beta, of[OPERAND_C].view);
    if (!c_moves)
        return seconds;
    begin = clock_now();
    if (cimag(call->beta) != 0)
        view_scale(c->view, call->beta, engine->product.spec.threads);
    account->mpi_bytes +=
        redistribute(engine->world, *c, cimag(call->beta) != 0 ? 1 : creal(call->beta),
                     of[OPERAND_C], engine->slow_links, staging->for_moving);
    return seconds + clock_now() - begin;
}
