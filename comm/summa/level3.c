#include "comm/summa/level3.h"

#include <math.h>
#include <stdio.h>

#include "comm/summa/staging.h"
#include "instrument/region.h"

Claim level3_claim(const Gemm *gemm, const Matrix *initial)
{
    Claim claim = {*gemm, *initial, .sum_depth = 2 * gemm_extent(gemm, ALONG_K) + 1};
    if (gemm_is_in_place(gemm))
        claim.gemm.of[OPERAND_B - gemm_triangular(gemm)] = *initial;
    return claim;
}

static void report_failure(Executor *executor, const Claim *claim, gridmul_verification found)
{
    char amount[64] = "not finite";
    if (!isinf(found.residual))
        snprintf(amount, sizeof amount, "off by %.3g times the rounding bound", found.residual);
    status_set(executor->status, EXIT_VERIFY,
               "verification failed: %s[%lld, %lld] is %s, on rank %d%s",
               claim->is_residual ? "the residual " : "C", (long long)found.row,
               (long long)found.col, amount, found.rank,
               claim->strassen ? "; Strassen's algorithm fails on badly scaled operands, so try "
                                 "summa.strassen = 0"
                               : "");
}

// A call with several claims keeps its first failure, or else a skipped check, or else the closest.
static bool matters_more(gridmul_verification found, gridmul_verification kept)
{
    return kept.outcome == GRIDMUL_UNCHECKED ||
           (kept.outcome != GRIDMUL_FAILED && found.outcome == GRIDMUL_FAILED) ||
           (kept.outcome == GRIDMUL_PASSED && !(found.residual <= kept.residual));
}

typedef struct {
    Executor *executor;
    const Claim *claim;
    char *memory;
} Verification;

static void verify_claim(void *data)
{
    const Verification *job = data;
    Executor *executor = job->executor;
    double begin = clock_now();
    gridmul_verification found = verify_product(
        &(Verifier){executor->world, executor->threads, executor->seed, job->memory}, job->claim);
    if (matters_more(found, *executor->verification))
        *executor->verification = found;
    if (found.outcome == GRIDMUL_FAILED)
        report_failure(executor, job->claim, found);
    account_add(&executor->account->total.verify_seconds, clock_now() - begin);
}

void level3_verify(Executor *executor, const Claim *claim)
{
    const Gemm *gemm = &claim->gemm;
    if (!executor->verifies)
        return;
    Scratch before = executor->scratch;
    char *memory = executor_bytes(
        executor, verify_bytes(gemm->of[OPERAND_C].view.type, gemm_extent(gemm, ALONG_M),
                               gemm_extent(gemm, ALONG_N), gemm_extent(gemm, ALONG_K)));
    executor_compute(executor, verify_claim, &(Verification){executor, claim, memory});
    executor->scratch = before;
}

void level3_verify_factors(Executor *executor, const Matrix *left, const Matrix *right,
                           const Matrix *initial)
{
    level3_verify(executor, &(Claim){{1, 0, {*left, *right, *initial}},
                                     .is_residual = true,
                                     .sum_depth = 2 * matrix_cols(left) + 8});
}

// C^T = B^T A^T, since the local product writes columns.
static Gemm transposed(const Gemm *gemm)
{
    return (Gemm){gemm->alpha,
                  gemm->beta,
                  {matrix_transposed(&gemm->of[OPERAND_B]), matrix_transposed(&gemm->of[OPERAND_A]),
                   matrix_transposed(&gemm->of[OPERAND_C])}};
}

// Between nodes, a product costs its panels whatever share of C it fills. So with a long k it is
// cheaper to compute all of A B once, and to add that and its mirror image to the triangle.
static bool mirrors_result(const Executor *executor, const Gemm *gemm)
{
    return executor->world->nodes.count > 1 && !gemm_is_idle(gemm) &&
           2 * gemm_extent(gemm, ALONG_K) >= gemm_extent(gemm, ALONG_N) &&
           executor_has_room_to_copy(executor, &gemm->of[OPERAND_C]);
}

static int64_t multiply_with_mirror(Executor *executor, const Gemm *gemm)
{
    const Matrix *c = &gemm->of[OPERAND_C];
    if (!mirrors_result(executor, gemm)) {
        Gemm mirror = gemm_mirror(gemm);
        int64_t sum_depth = staging_multiply(executor, gemm);
        return sum_depth + staging_multiply(executor, &mirror);
    }
    Matrix whole = matrix_as(c, FORM_PLAIN, WHOLE),
           product = executor_matrix(executor, &whole, c->layout);
    Matrix mirror =
        c->form == FORM_HERMITIAN ? matrix_adjoint(&product) : matrix_transposed(&product);
    int64_t sum_depth = staging_multiply(
        executor, &(Gemm){gemm->alpha, 0, {gemm->of[OPERAND_A], gemm->of[OPERAND_B], product}});
    executor_move(executor, c, gemm->beta, 1, &product);
    executor_move(executor, c, 1, 1, &mirror);
    return sum_depth + 2;
}

void level3_multiply(Executor *executor, const Gemm *gemm, bool adds_mirror)
{
    if (gemm->of[OPERAND_C].transposed) {
        Gemm turned = transposed(gemm);
        level3_multiply(executor, &turned, adds_mirror);
        return;
    }
    const Matrix *c = &gemm->of[OPERAND_C];
    Scratch before = executor->scratch;
    Matrix initial = gemm->beta != 0 ? executor_keep(executor, c) : *c;
    int64_t sum_depth = (adds_mirror ? multiply_with_mirror : staging_multiply)(executor, gemm);
    if (c->form == FORM_HERMITIAN && !(gemm_is_idle(gemm) && gemm->beta == 1))
        executor_make_diagonal_real(executor, c);
    if (executor->verifies) {
        Claim claim = level3_claim(gemm, &initial);
        claim.adds_mirror = adds_mirror;
        claim.sum_depth = sum_depth;
        claim.strassen = gemm_is_idle(gemm) ? 0 : executor->engine->plan.strassen;
        level3_verify(executor, &claim);
    }
    executor->scratch = before;
}

void level3_add(Executor *executor, const Matrix *to, Scalar keep, Scalar weight,
                const Matrix *from)
{
    Scratch before = executor->scratch;
    Matrix initial = keep != 0 ? executor_keep(executor, to) : *to;
    if (weight == 0)
        executor_scale(executor, to, keep);
    else
        executor_move(executor, to, keep, weight, from);
    if (executor->verifies) {
        Matrix identity = matrix_identity(to->view.type, matrix_cols(to), executor->world->rank,
                                          executor->world->size);
        level3_verify(executor,
                      &(Claim){{weight, keep, {*from, identity, *to}}, initial, .sum_depth = 2});
    }
    executor->scratch = before;
}
