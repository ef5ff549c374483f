// Spreading from one rank, and gathering to it. A is the source and C the destination.
#include "comm/api/routines.h"

#include "comm/layout/redistribute.h"
#include "kernels/matrix/integers.h"

static bool check_whole(Call *call, const gridmul_matrix *matrix, Matrix *spread, Matrix *whole)
{
    gridmul_context *context = call->context;
    const Arguments *given = call->arguments;
    const World *world = &context->world;
    if (!arguments_matrix(context, "the matrix", 'N', matrix, true, spread))
        return false;
    bool holds = world->rank == given->root && matrix->rows > 0 && matrix->cols > 0;
    if (given->root < 0 || given->root >= world->size)
        return status_fail(&context->status, EXIT_INPUT, "the root is %d; expected 0 to %d",
                           given->root, world->size - 1);
    if (holds && (!given->whole || given->ld < matrix->rows))
        return status_fail(&context->status, EXIT_INPUT,
                           "the root's whole copy needs data, and an ld of %lld or more",
                           (long long)matrix->rows);
    whole->layout = layout_on_one_rank(matrix->rows, matrix->cols, given->root, world->size);
    whole->part = layout_part(&whole->layout, world->rank);
    whole->view = (View){given->whole,      matrix->rows, holds * matrix->cols, 1, given->ld,
                         spread->view.type, false};
    return true;
}

static bool check_spread(Call *call)
{
    Matrix *of = call->gemm.of;
    return check_whole(call, call->arguments->c, &of[OPERAND_C], &of[OPERAND_A]);
}

static bool check_gather(Call *call)
{
    Matrix *of = call->gemm.of;
    return check_whole(call, call->arguments->a, &of[OPERAND_A], &of[OPERAND_C]);
}

static Need arrange_move(Call *call)
{
    const Matrix *of = call->gemm.of;
    int64_t largest = max64(view_bytes(of[OPERAND_A].view), view_bytes(of[OPERAND_C].view));
    int64_t bytes = redistribute_bytes(call->context->world.size, (double)largest);
    call_admit(call, (double)bytes, 0);
    return engine_reserve(call->context->engine, bytes, 0, 1) ? NEED_NOTHING : NEED_MEMORY;
}

// Short messages would pile up at the root, which takes from a few ranks at a time.
static void run_move(Call *call)
{
    redistribute(&call->context->world, call->gemm.of[OPERAND_C], 0, call->gemm.of[OPERAND_A],
                 false, call->context->engine->workspace.data);
}

int gridmul_spread(gridmul_context *context, int root, const void *whole, int64_t ld,
                   gridmul_matrix *matrix)
{
    static const Routine SPREAD = {check_spread, arrange_move, run_move, NULL, false};
    return call_routine(context, &SPREAD,
                        &(Arguments){.c = matrix, .root = root, .whole = (void *)whole, .ld = ld});
}

int gridmul_gather(gridmul_context *context, int root, void *whole, int64_t ld,
                   const gridmul_matrix *matrix)
{
    static const Routine GATHER = {check_gather, arrange_move, run_move, NULL, false};
    return call_routine(context, &GATHER,
                        &(Arguments){.a = matrix, .root = root, .whole = whole, .ld = ld});
}
