// The three stages of the Hermitian eigenproblem. Their vectors are whole on every rank.
#include "comm/api/operands.h"
#include "comm/eigen/checks.h"
#include "comm/eigen/divide.h"

bool check_sytrd(Call *call)
{
    return take_output(call, "A") &&
           take_triangle(call, "A", FORM_HERMITIAN, &call->gemm.of[OPERAND_C]);
}

void run_sytrd(Call *call)
{
    const Matrix *a = &call->gemm.of[OPERAND_C];
    Matrix initial = executor_keep(&call->executor, a);
    reduce_to_tridiagonal(&call->executor, a, call->arguments->tridiagonal);
    verify_tridiagonal(&call->executor, &initial, a, call->arguments->tridiagonal);
}

bool check_ormtr(Call *call)
{
    const Arguments *given = call->arguments;
    char side;
    return take_output(call, "C") && take_letter(call, "side", given->side, "LR", &side) &&
           take_adjoint(call) && take_input(call, OPERAND_A, "A", 'N', given->a) &&
           take_triangle(call, "A", FORM_PLAIN, &call->gemm.of[OPERAND_A]);
}

void run_ormtr(Call *call)
{
    const Arguments *given = call->arguments;
    const Matrix *c = &call->gemm.of[OPERAND_C];
    Reduced q = {call->gemm.of[OPERAND_A], given->tridiagonal.tau, 1};
    apply_reduction(&call->executor, &q, given->side == 'L', given->transa != 'N', c);
}

bool check_stedc(Call *call)
{
    return take_output(call, "Z");
}

void run_stedc(Call *call)
{
    Tridiagonal t = call->arguments->tridiagonal;
    double *values = call->arguments->eigenvalues;
    divide_and_conquer(&call->executor, t.d, t.e, values, 0, &call->gemm.of[OPERAND_C]);
    verify_eigenpairs(&call->executor, t.d, t.e, values, &call->gemm.of[OPERAND_C]);
}
