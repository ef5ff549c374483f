// QR, the products with its Q, and least squares.
#include "comm/api/operands.h"
#include "comm/factor/least_squares.h"
#include "comm/factor/nearness.h"
#include "comm/factor/qr.h"

static int64_t reflectors_in(const Matrix *a)
{
    return min64(matrix_rows(a), matrix_cols(a));
}

bool check_geqrf(Call *call)
{
    return take_output(call, "A") &&
           take_vector(call, "tau", call->arguments->tau, reflectors_in(&call->gemm.of[OPERAND_C]));
}

void run_geqrf(Call *call)
{
    factor_qr(&call->executor, &call->gemm.of[OPERAND_C], call->arguments->tau);
}

bool check_unmqr(Call *call)
{
    Arguments *given = call->arguments;
    Matrix *a = &call->gemm.of[OPERAND_A];
    if (!take_output(call, "C") || !take_letter(call, "side", given->side, "LR", &given->side) ||
        !take_adjoint(call) || !take_input(call, OPERAND_A, "A", 'N', given->a))
        return false;
    *a = matrix_as(a, FORM_UNIT, LOWER);
    long long order = given->side == 'L' ? given->c->rows : given->c->cols;
    if (matrix_rows(a) != order)
        return status_fail(&call->context->status, EXIT_INPUT,
                           "shapes do not conform: A has %lld rows, and C has %lld %s",
                           (long long)matrix_rows(a), order,
                           given->side == 'L' ? "rows" : "columns");
    return take_vector(call, "tau", given->tau, reflectors_in(a));
}

void run_unmqr(Call *call)
{
    const Arguments *given = call->arguments;
    Reflectors q = qr_reflectors(&call->executor, &call->gemm.of[OPERAND_A], given->tau);
    apply_reflectors(&call->executor, &q, given->side == 'L', given->transa != 'N',
                     &call->gemm.of[OPERAND_C]);
}

bool check_ungqr(Call *call)
{
    const Arguments *given = call->arguments;
    if (!check_geqrf(call))
        return false;
    call->key = (uint64_t)given->count;
    return (given->count >= 0 && given->count <= given->c->cols &&
            given->c->cols <= given->c->rows) ||
           status_fail(&call->context->status, EXIT_INPUT,
                       "A is %lld x %lld, but Q cannot have more columns than rows",
                       (long long)given->c->rows, (long long)given->c->cols);
}

void run_ungqr(Call *call)
{
    Executor *executor = &call->executor;
    const Matrix *a = &call->gemm.of[OPERAND_C];
    Matrix stored = matrix_block(a, executor->world->rank, (Range){0, matrix_rows(a)},
                                 (Range){0, call->arguments->count});
    Matrix copy = executor_matrix(executor, &stored, stored.layout);
    Reflectors q = qr_reflectors(executor, &copy, call->arguments->tau);
    executor_move(executor, &copy, 0, 1, &stored);
    form_q(executor, &q, a);
    if (executor->verifies)
        verify_orthogonality(executor, a, "the orthogonality of Q");
}

bool check_gels(Call *call)
{
    const gridmul_matrix *a = call->arguments->a;
    const Matrix *b = &call->gemm.of[OPERAND_C];
    if (!take_output(call, "B") || !take_adjoint(call) || !take_input(call, OPERAND_A, "A", 'N', a))
        return false;
    call->demands.finite = call->demands.inputs;
    return matrix_rows(b) == max64(a->rows, a->cols) ||
           status_fail(&call->context->status, EXIT_INPUT,
                       "B has %lld rows; expected %lld, the greater of A's rows and columns",
                       (long long)matrix_rows(b), (long long)max64(a->rows, a->cols));
}

void run_gels(Call *call)
{
    const Matrix *a = &call->gemm.of[OPERAND_A], *b = &call->gemm.of[OPERAND_C];
    if (reflectors_in(a) == 0 || reflectors_in(b) == 0)
        executor_scale(&call->executor, b, 0);
    else if (!solve_least_squares(&call->executor, a, call->arguments->transa != 'N', b))
        status_set(&call->context->status, GRIDMUL_BREAKDOWN,
                   "A lacks full rank: its %s are linearly dependent to working precision",
                   matrix_rows(a) >= matrix_cols(a) ? "columns" : "rows");
}
