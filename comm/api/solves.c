// Triangular solves, Cholesky and LU, and the routines that are composed of them.
#include "comm/api/operands.h"
#include "comm/factor/condition.h"
#include "comm/factor/inverse.h"
#include "comm/factor/lu.h"
#include "comm/factor/pencil.h"
#include "comm/factor/triangular.h"

static bool is_regular(Call *call, const Matrix *triangle)
{
    return note_info(call, find_zero_on_diagonal(&call->executor, triangle), "A is singular",
                     "has a zero on the diagonal");
}

bool check_trsm(Call *call)
{
    const Arguments *given = call->arguments;
    return take_output(call, "B") &&
           take_scalar(call, "alpha", given->alpha, false, &call->gemm.alpha) &&
           take_sided(call, FORM_UNIT, given->transa);
}

void run_trsm(Call *call)
{
    const Gemm *gemm = &call->gemm;
    if (gemm_is_idle(gemm) || is_regular(call, &gemm->of[gemm_triangular(gemm)]))
        solve_triangular(&call->executor, gemm);
}

bool check_potrf(Call *call)
{
    return take_output(call, "A") &&
           take_triangle(call, "A", FORM_PLAIN, &call->gemm.of[OPERAND_C]);
}

void run_potrf(Call *call)
{
    note_info(call, factor_cholesky(&call->executor, &call->gemm.of[OPERAND_C]),
              "A is not positive definite", "has a pivot that is not positive");
}

// Takes op(A) as the square matrix on the left of A X = B.
static bool take_system(Call *call, char op)
{
    Matrix *of = call->gemm.of;
    if (!take_output(call, "B") || !take_input(call, OPERAND_A, "A", op, call->arguments->a))
        return false;
    of[OPERAND_B] = of[OPERAND_C];
    return check_shapes(call, "A X", "B");
}

bool check_potrs(Call *call)
{
    return take_system(call, 'N') &&
           take_triangle(call, "A", FORM_PLAIN, &call->gemm.of[OPERAND_A]);
}

void run_potrs(Call *call)
{
    const Matrix *of = call->gemm.of;
    if (!gemm_is_idle(&call->gemm) && is_regular(call, &of[OPERAND_A]))
        solve_with_cholesky(&call->executor, &of[OPERAND_A], &of[OPERAND_C]);
}

static int64_t pivot_count(const Matrix *a)
{
    return min64(matrix_rows(a), matrix_cols(a));
}

static bool take_pivots(Call *call, const Matrix *a)
{
    return take_vector(call, "pivots", call->arguments->pivots, pivot_count(a));
}

bool check_getrf(Call *call)
{
    return take_output(call, "A") && take_pivots(call, &call->gemm.of[OPERAND_C]);
}

void run_getrf(Call *call)
{
    note_info(call, factor_lu(&call->executor, &call->gemm.of[OPERAND_C], call->arguments->pivots),
              "A is singular", "has no pivot but zero");
}

static bool take_swaps(Call *call, const Matrix *factors)
{
    const int64_t *pivots = call->arguments->pivots;
    if (!take_pivots(call, factors))
        return false;
    long long n = pivots ? matrix_rows(factors) : 0;
    for (long long row = 0; row < n; row++)
        if (pivots[row] < 0 || pivots[row] >= n)
            return status_fail(&call->context->status, EXIT_INPUT,
                               "pivots[%lld] is %lld; expected 0 to %lld", row,
                               (long long)pivots[row], n - 1);
    call->key = key_of_words(call->key, pivots, (size_t)n * sizeof *pivots);
    return true;
}

bool check_getrs(Call *call)
{
    return take_system(call, call->arguments->transa) &&
           take_swaps(call, &call->gemm.of[OPERAND_A]);
}

void run_getrs(Call *call)
{
    const Matrix *of = call->gemm.of;
    if (!gemm_is_idle(&call->gemm) && is_regular(call, &of[OPERAND_A]))
        solve_with_lu(&call->executor, &of[OPERAND_A], call->arguments->pivots, &of[OPERAND_C]);
}

// The factors take the place of the output, though they are only read.
static bool take_factors(Call *call)
{
    Matrix *of = call->gemm.of;
    if (!take_output(call, "the factors") ||
        !take_input(call, OPERAND_A, "A", 'N', call->arguments->a))
        return false;
    call->demands.inputs = 0;
    of[OPERAND_B] = of[OPERAND_C];
    return check_shapes(call, "A times its factors", "their storage") &&
           (matrix_rows(&of[OPERAND_C]) == matrix_cols(&of[OPERAND_C]) ||
            status_fail(&call->context->status, EXIT_INPUT, "the factors must be square"));
}

bool check_gecon(Call *call)
{
    return take_factors(call) && take_swaps(call, &call->gemm.of[OPERAND_C]);
}

bool check_pocon(Call *call)
{
    return take_factors(call) &&
           take_triangle(call, "A", FORM_HERMITIAN, &call->gemm.of[OPERAND_A]) &&
           take_triangle(call, "the factors", FORM_PLAIN, &call->gemm.of[OPERAND_C]);
}

void run_condition(Call *call)
{
    const Arguments *given = call->arguments;
    // The solves of a singular matrix may overflow, which is the answer and no fault.
    call->executor.verifies = false;
    estimate_condition(&call->executor, &call->gemm.of[OPERAND_A], &call->gemm.of[OPERAND_C],
                       given->pivots, given->rcond, given->growth);
}

bool check_trtri(Call *call)
{
    return take_output(call, "A") && take_triangle(call, "A", FORM_UNIT, &call->gemm.of[OPERAND_C]);
}

void run_trtri(Call *call)
{
    invert_triangle(&call->executor, &call->gemm.of[OPERAND_C]);
}

void run_lauum(Call *call)
{
    square_triangle(&call->executor, &call->gemm.of[OPERAND_C]);
}

bool check_sygst(Call *call)
{
    Matrix *of = call->gemm.of;
    call->key = (uint64_t)call->arguments->kind;
    return take_output(call, "A") && take_triangle(call, "A", FORM_HERMITIAN, &of[OPERAND_C]) &&
           take_input(call, OPERAND_A, "B", 'N', call->arguments->a) &&
           take_triangle(call, "B", FORM_PLAIN, &of[OPERAND_A]);
}

void run_sygst(Call *call)
{
    reduce_pencil(&call->executor, &call->gemm.of[OPERAND_C], &call->gemm.of[OPERAND_A],
                  call->arguments->kind == 1);
}
