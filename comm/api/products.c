// gemm and the level 3 products with structure.
#include "comm/api/operands.h"
#include "comm/factor/triangular.h"
#include "comm/summa/level3.h"

static bool take_scalars(Call *call, bool real_alpha, bool real_beta)
{
    return take_scalar(call, "alpha", call->arguments->alpha, real_alpha, &call->gemm.alpha) &&
           take_scalar(call, "beta", call->arguments->beta, real_beta, &call->gemm.beta);
}

static bool take_initial(Call *call)
{
    const gridmul_matrix *c = call->arguments->c, *initial = call->arguments->initial_c;
    const Matrix *result = &call->gemm.of[OPERAND_C];
    if (call->arguments->purpose != TO_VERIFY ||
        (call->gemm.beta == 0 && !gemm_is_in_place(&call->gemm)))
        return true;
    if (!arguments_matrix(call->context, NULL, "the initial C", 'N', initial, true, &call->initial))
        return false;
    call->initial = matrix_as(&call->initial, result->form, result->triangle.side);
    return (initial->rows == c->rows && initial->cols == c->cols && initial->type == c->type) ||
           status_fail(&call->context->status, EXIT_INPUT,
                       "the initial C differs from C in shape or type");
}

bool check_gemm(Call *call)
{
    const Arguments *given = call->arguments;
    return take_output(call, "C") && take_scalars(call, false, false) &&
           take_input(call, OPERAND_A, "A", given->transa, given->a) &&
           take_input(call, OPERAND_B, "B", given->transb, given->b) &&
           check_shapes(call, "op(A) op(B)", "C") && take_initial(call);
}

static bool adds_mirror(const Call *call)
{
    return call->routine == SYR2K || call->routine == HER2K;
}

// C = alpha op(A) op(B)^T + beta C, with adjoints for a Hermitian C. In a rank-k update, B is A.
bool check_rank_update(Call *call)
{
    const Arguments *given = call->arguments;
    bool hermitian = ROUTINES[call->routine].form == FORM_HERMITIAN;
    char trans, flip = hermitian ? 'C' : 'T';
    if (!take_output(call, "C"))
        return false;
    const char *letters = ELEMENTS[given->c->type].reals == 1 ? "NTC" : hermitian ? "NC" : "NT";
    return take_triangle(call, "C", ROUTINES[call->routine].form, &call->gemm.of[OPERAND_C]) &&
           take_scalars(call, call->routine == HERK, hermitian) &&
           take_letter(call, "trans", given->transa, letters, &trans) &&
           take_input(call, OPERAND_A, "A", trans, given->a) &&
           take_input(call, OPERAND_B, adds_mirror(call) ? "B" : "A",
                      (char)(trans == 'N' ? flip : 'N'), adds_mirror(call) ? given->b : given->a) &&
           check_shapes(call, "the product", "C") && take_initial(call);
}

bool check_symm(Call *call)
{
    return take_output(call, "C") && take_scalars(call, false, false) &&
           take_sided(call, ROUTINES[call->routine].form, 'N') && take_initial(call);
}

bool check_trmm(Call *call)
{
    const Arguments *given = call->arguments;
    if (!take_output(call, "B") ||
        !take_scalar(call, "alpha", given->alpha, false, &call->gemm.alpha))
        return false;
    // The product is taken with the zeros outside A's triangle too, and 0 times inf is NaN.
    call->demands.finite = (unsigned)(call->gemm.alpha != 0) << OPERAND_C;
    return take_sided(call, FORM_UNIT, given->transa) && take_initial(call);
}

void run_product(Call *call)
{
    const gridmul_context *context = call->context;
    if (call->arguments->purpose != TO_VERIFY) {
        if (call->routine == TRMM)
            multiply_triangular(&call->executor, &call->gemm);
        else
            level3_multiply(&call->executor, &call->gemm, adds_mirror(call));
        return;
    }
    Claim claim = level3_claim(&call->gemm, &call->initial);
    claim.adds_mirror = adds_mirror(call);
    claim.strassen = context->has_plan ? context->plan.strassen
                                       : (int)call->executor.planner.problem.settings.strassen;
    if (context->has_plan)
        claim.sum_depth = plan_sum_depth(&context->plan) + 1;
    level3_verify(&call->executor, &claim);
}
