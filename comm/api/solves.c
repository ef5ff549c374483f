// Triangular solves, Cholesky and LU, and the routines that are composed of them.
#include "comm/api/operands.h"
#include "comm/api/routines.h"
#include "comm/factor/compose.h"
#include "comm/factor/condition.h"
#include "comm/factor/lu.h"
#include "comm/factor/triangular.h"

// Returns whether there was no breakdown. `info` is LAPACK's.
static bool note_info(Call *call, int64_t info, const char *what, const char *why)
{
    call->context->info = info;
    return info == 0 ||
           status_fail(&call->context->status, GRIDMUL_BREAKDOWN,
                       "A is %s: column %lld, counted from 0, %s", what, (long long)info - 1, why);
}

static bool is_regular(Call *call, const Matrix *triangle)
{
    return note_info(call, find_zero_on_diagonal(&call->executor, triangle), "singular",
                     "has a zero on the diagonal");
}

static bool check_trsm(Call *call)
{
    const Arguments *given = call->arguments;
    return take_output(call, "B") &&
           take_scalar(call, "alpha", given->alpha, false, &call->gemm.alpha) &&
           take_sided(call, FORM_UNIT, given->transa);
}

static void trsm(Call *call)
{
    const Gemm *gemm = &call->gemm;
    Operand side = gemm_triangular(gemm);
    if (call->arguments->as_scalapack || gemm_is_idle(gemm) || is_regular(call, &gemm->of[side]))
        (side == OPERAND_A ? solve_left : solve_right)(&call->executor, gemm->alpha,
                                                       &gemm->of[side], &gemm->of[OPERAND_C]);
}

static bool check_potrf(Call *call)
{
    return take_output(call, "A") &&
           take_triangle(call, "A", FORM_PLAIN, &call->gemm.of[OPERAND_C]) && demand_finite(call);
}

static void potrf(Call *call)
{
    note_info(call, factor_cholesky(&call->executor, &call->gemm.of[OPERAND_C]),
              "not positive definite", "has a pivot that is not positive");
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

static bool check_potrs(Call *call)
{
    return take_system(call, 'N') &&
           take_triangle(call, "A", FORM_PLAIN, &call->gemm.of[OPERAND_A]);
}

static void potrs(Call *call)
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
    return call->arguments->pivots || call->arguments->as_scalapack || pivot_count(a) == 0 ||
           status_fail(&call->context->status, EXIT_INPUT, "pivots is NULL");
}

static bool check_getrf(Call *call)
{
    return take_output(call, "A") && take_pivots(call, &call->gemm.of[OPERAND_C]) &&
           demand_finite(call);
}

// ScaLAPACK's pivots lie with their rows, and count the rows of the whole array from 1. Its panels
// also leave their pivots on the process rows that do not own them, from the next local row on,
// until a later panel overwrites them. p?laswp relies on that after a single panel.
static void deal_pivots(Call *call, const int64_t *pivots)
{
    const Matrix *a = &call->gemm.of[OPERAND_C];
    const gridmul_matrix *given = call->arguments->c;
    int *local =
        call->arguments->local_pivots + arguments_local_offset(call->context, given, false);
    for (int64_t first = 0; first < pivot_count(a); first += given->block_rows) {
        int *panel = local + axis_count_below(a->part.rows, first);
        for (int64_t row = first; row < min64(pivot_count(a), first + given->block_rows); row++)
            panel[row - first] = (int)(pivots[row] + given->row_offset + 1);
    }
}

static void getrf(Call *call)
{
    const Matrix *a = &call->gemm.of[OPERAND_C];
    bool deals = call->arguments->as_scalapack;
    int64_t *pivots =
        deals ? executor_bytes(&call->executor, pivot_count(a) * (int64_t)sizeof(int64_t))
              : call->arguments->pivots;
    note_info(call, factor_lu(&call->executor, a, pivots), "singular", "has no pivot but zero");
    if (deals && call->executor.stage == RUNNING)
        deal_pivots(call, pivots);
}

static bool take_swaps(Call *call, const Matrix *factors)
{
    const int64_t *pivots = call->arguments->pivots;
    if (!take_pivots(call, factors))
        return false;
    long long n = matrix_rows(factors);
    for (long long row = 0; row < n; row++)
        if (pivots[row] < 0 || pivots[row] >= n)
            return status_fail(&call->context->status, EXIT_INPUT,
                               "pivots[%lld] is %lld; expected 0 to %lld", row,
                               (long long)pivots[row], n - 1);
    call->key = key_of_words(call->key, pivots, (size_t)n * sizeof *pivots);
    return true;
}

static bool check_getrs(Call *call)
{
    return take_system(call, call->arguments->transa) &&
           take_swaps(call, &call->gemm.of[OPERAND_A]);
}

static void getrs(Call *call)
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

static bool check_gecon(Call *call)
{
    return take_factors(call) && take_swaps(call, &call->gemm.of[OPERAND_C]);
}

static bool check_pocon(Call *call)
{
    return take_factors(call) &&
           take_triangle(call, "A", FORM_HERMITIAN, &call->gemm.of[OPERAND_A]) &&
           take_triangle(call, "the factors", FORM_PLAIN, &call->gemm.of[OPERAND_C]);
}

static void condition(Call *call)
{
    const Arguments *given = call->arguments;
    // The solves of a singular matrix may overflow, which is the answer and no fault.
    call->executor.verifies = false;
    Condition found = estimate_condition(&call->executor, &call->gemm.of[OPERAND_A],
                                         &call->gemm.of[OPERAND_C], given->pivots);
    if (given->rcond && call->executor.stage == RUNNING)
        *given->rcond = found.reciprocal;
    if (given->growth && call->executor.stage == RUNNING)
        *given->growth = found.growth;
}

static bool check_trtri(Call *call)
{
    return take_output(call, "A") &&
           take_triangle(call, "A", FORM_UNIT, &call->gemm.of[OPERAND_C]) && demand_finite(call);
}

// Of several zeros on the diagonal, ScaLAPACK names the last of those that each rank meets first.
static void trtri(Call *call)
{
    const Matrix *a = &call->gemm.of[OPERAND_C];
    int64_t info = 0;
    if (call->executor.stage == RUNNING) {
        info = own_zero_on_diagonal(a);
        world_maximum(call->executor.world, &info, 1);
    }
    if (note_info(call, info, "singular", "has a zero on the diagonal"))
        invert_triangle(&call->executor, a);
}

// Like LAPACK, ScaLAPACK ignores the imaginary part of a factor's diagonal in some of its steps.
static bool check_lauum(Call *call)
{
    call->demands.real_diagonals = 1U << OPERAND_C;
    return check_potrf(call);
}

static void lauum(Call *call)
{
    square_triangle(&call->executor, &call->gemm.of[OPERAND_C]);
}

static bool check_sygst(Call *call)
{
    Matrix *of = call->gemm.of;
    call->key = call->arguments->inverts;
    call->demands.real_diagonals = 1U << OPERAND_A;
    return take_output(call, "A") && take_triangle(call, "A", FORM_HERMITIAN, &of[OPERAND_C]) &&
           take_input(call, OPERAND_A, "B", 'N', call->arguments->a) &&
           take_triangle(call, "B", FORM_PLAIN, &of[OPERAND_A]) && demand_finite(call);
}

static void sygst(Call *call)
{
    reduce_pencil(&call->executor, &call->gemm.of[OPERAND_C], &call->gemm.of[OPERAND_A],
                  call->arguments->inverts);
}

const Routine TRSM = {"trsm", check_trsm, .algorithm = trsm};
const Routine POTRF = {"potrf", check_potrf, .algorithm = potrf};
const Routine POTRS = {"potrs", check_potrs, .algorithm = potrs};
const Routine GETRF = {"getrf", check_getrf, .algorithm = getrf};
const Routine GETRS = {"getrs", check_getrs, .algorithm = getrs};
const Routine TRTRI = {"trtri", check_trtri, .algorithm = trtri};
const Routine LAUUM = {"lauum", check_lauum, .algorithm = lauum};
const Routine SYGST = {"sygst", check_sygst, .algorithm = sygst};

int gridmul_trsm(gridmul_context *context, char side, char uplo, char trans, char diag,
                 const void *alpha, const gridmul_matrix *a, gridmul_matrix *b)
{
    return call_routine(context, &TRSM,
                        &(Arguments){trans, .alpha = alpha, .a = a, .c = b, .side = side,
                                     .uplo = uplo, .diag = diag});
}

int gridmul_potrf(gridmul_context *context, char uplo, gridmul_matrix *a)
{
    return call_routine(context, &POTRF, &(Arguments){.c = a, .uplo = uplo});
}

int gridmul_potrs(gridmul_context *context, char uplo, const gridmul_matrix *a, gridmul_matrix *b)
{
    return call_routine(context, &POTRS, &(Arguments){.a = a, .c = b, .uplo = uplo});
}

int gridmul_getrf(gridmul_context *context, gridmul_matrix *a, int64_t *pivots)
{
    return call_routine(context, &GETRF, &(Arguments){.c = a, .pivots = pivots});
}

int gridmul_getrs(gridmul_context *context, char trans, const gridmul_matrix *a,
                  const int64_t *pivots, gridmul_matrix *b)
{
    return call_routine(context, &GETRS,
                        &(Arguments){trans, .a = a, .c = b, .pivots = (int64_t *)pivots});
}

int gridmul_gecon(gridmul_context *context, const gridmul_matrix *a, const gridmul_matrix *factors,
                  const int64_t *pivots, double *rcond, double *growth)
{
    static const Routine GECON = {"gecon", check_gecon, condition, .is_untimed = true};
    return call_routine(
        context, &GECON,
        &(Arguments){
            .a = a, .c = factors, .pivots = (int64_t *)pivots, .rcond = rcond, .growth = growth});
}

int gridmul_pocon(gridmul_context *context, char uplo, const gridmul_matrix *a,
                  const gridmul_matrix *factor, double *rcond)
{
    static const Routine POCON = {"pocon", check_pocon, condition, .is_untimed = true};
    return call_routine(context, &POCON,
                        &(Arguments){.a = a, .c = factor, .uplo = uplo, .rcond = rcond});
}
