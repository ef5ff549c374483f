// Adding one matrix to another in any layout, spreading from one rank, and gathering to it.
// A is the source and C the destination.
#include <math.h>

#include "comm/api/operands.h"
#include "comm/summa/level3.h"

static bool check_whole(Call *call, const gridmul_matrix *matrix, Matrix *spread, Matrix *whole)
{
    gridmul_context *context = call->context;
    const Arguments *given = call->arguments;
    const World *world = &context->world;
    if (!arguments_matrix(context, NULL, "the matrix", 'N', matrix, true, spread))
        return false;
    bool holds = world->rank == given->root && matrix->rows > 0 && matrix->cols > 0;
    if (given->root < 0 || given->root >= world->size)
        return status_fail(&context->status, EXIT_INPUT, "the root is %d; expected 0 to %d",
                           given->root, world->size - 1);
    if (holds && (!given->whole || given->ld < matrix->rows))
        return status_fail(&context->status, EXIT_INPUT,
                           "the root's whole copy needs data, and an ld of %lld or more",
                           (long long)matrix->rows);
    call->gemm.alpha = 1;
    whole->layout = layout_on_one_rank(matrix->rows, matrix->cols, given->root, world->size);
    whole->part = layout_part(&whole->layout, world->rank);
    whole->view = (View){given->whole,      matrix->rows, holds * matrix->cols, 1, given->ld,
                         spread->view.type, false};
    return true;
}

// A move may have one matrix for both ends, since each entry is then read where it is written.
static bool demand_distinct_ends(Call *call)
{
    const Matrix *from = &call->gemm.of[OPERAND_A], *to = &call->gemm.of[OPERAND_C];
    bool is_same = from->view.data == to->view.data && !from->transposed &&
                   from->view.col_stride == to->view.col_stride &&
                   (call->context->world.size == 1 || layouts_match(&from->layout, &to->layout));
    call->demands.inputs = (unsigned)(!is_same && call->gemm.alpha != 0) << OPERAND_A;
    return true;
}

bool check_spread(Call *call)
{
    Matrix *of = call->gemm.of;
    return check_whole(call, call->arguments->c, &of[OPERAND_C], &of[OPERAND_A]) &&
           demand_distinct_ends(call);
}

bool check_gather(Call *call)
{
    Matrix *of = call->gemm.of;
    return check_whole(call, call->arguments->a, &of[OPERAND_A], &of[OPERAND_C]) &&
           demand_distinct_ends(call);
}

// Its few buffers are not held to run.memory, so that a result can always be gathered.
void run_copy(Call *call)
{
    Executor *executor = &call->executor;
    executor->planner.problem.memory = INFINITY;
    executor_move(executor, &call->gemm.of[OPERAND_C], 0, 1, &call->gemm.of[OPERAND_A]);
}

bool check_geadd(Call *call)
{
    const Arguments *given = call->arguments;
    const Matrix *a = &call->gemm.of[OPERAND_A], *c = &call->gemm.of[OPERAND_C];
    return take_output(call, "C") &&
           take_scalar(call, "alpha", given->alpha, false, &call->gemm.alpha) &&
           take_scalar(call, "beta", given->beta, false, &call->gemm.beta) &&
           take_input(call, OPERAND_A, "A", given->transa, given->a) &&
           demand_distinct_ends(call) &&
           ((matrix_rows(a) == matrix_rows(c) && matrix_cols(a) == matrix_cols(c)) ||
            status_fail(&call->context->status, EXIT_INPUT,
                        "shapes do not conform: op(A) is %lld x %lld and C %lld x %lld",
                        (long long)matrix_rows(a), (long long)matrix_cols(a),
                        (long long)matrix_rows(c), (long long)matrix_cols(c)));
}

void run_geadd(Call *call)
{
    const Gemm *gemm = &call->gemm;
    level3_add(&call->executor, &gemm->of[OPERAND_C], gemm->beta, gemm->alpha,
               &gemm->of[OPERAND_A]);
}
