// Spreading from one rank, and gathering to it.
#include "kernels/matrix/team.h"

#include "comm/api/arguments.h"
#include "comm/layout/redistribute.h"
#include "kernels/matrix/integers.h"

static bool take_whole(gridmul_context *context, int root, void *data, int64_t ld,
                       const gridmul_matrix *matrix, Distributed *whole)
{
    const World *world = &context->world;
    bool holds = world->rank == root && matrix->rows > 0 && matrix->cols > 0;
    if (root < 0 || root >= world->size)
        return status_fail(&context->status, EXIT_INPUT, "the root is %d; expected 0 to %d", root,
                           world->size - 1);
    if (holds && (!data || ld < matrix->rows))
        return status_fail(&context->status, EXIT_INPUT,
                           "the root's whole copy needs data, and an ld of %lld or more",
                           (long long)matrix->rows);
    *whole = (Distributed){
        .where = distribution_on_one_rank(matrix->rows, matrix->cols, root, world->size),
        .view = {data, matrix->rows, holds * matrix->cols, 1, ld, (ElementType)matrix->type,
                 false}};
    return true;
}

static int transfer(gridmul_context *context, int root, void *data, int64_t ld,
                    const gridmul_matrix *matrix, bool spreads)
{
    if (!context)
        return GRIDMUL_BAD_ARGUMENT;
    Distributed part = {0}, whole = {0};
    traps_hold();
    status_clear(&context->status);
    if (arguments_matrix(context, "the matrix", matrix, true, &part) &&
        take_whole(context, root, data, ld, matrix, &whole)) {
        double largest = (double)max64(view_bytes(part.view), view_bytes(whole.view));
        context_reserve(context, redistribute_bytes(context->world.size, largest));
    }
    // Short messages would pile up at the root, which takes from a few ranks at a time.
    if (context_agree(context, &(Vote){.arguments = arguments_matrix_key(
                                           2U * (uint64_t)root + spreads, &part)}))
        redistribute(&context->world, spreads ? part : whole, 0, spreads ? whole : part, false,
                     context->engine.workspace.data);
    traps_restore();
    return context->status.code;
}

int gridmul_spread(gridmul_context *context, int root, const void *whole, int64_t ld,
                   gridmul_matrix *matrix)
{
    return transfer(context, root, (void *)whole, ld, matrix, true);
}

int gridmul_gather(gridmul_context *context, int root, void *whole, int64_t ld,
                   const gridmul_matrix *matrix)
{
    return transfer(context, root, whole, ld, matrix, false);
}
