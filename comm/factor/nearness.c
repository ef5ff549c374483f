#include "comm/factor/nearness.h"

#include <math.h>

#include "comm/factor/scaling.h"
#include "comm/summa/level3.h"

// The errors of stable methods stay far below this many times order * roundoff * largest entry.
static const double ALLOWANCE = 100;

typedef struct {
    Executor *executor;
    const Matrix *scale;
    const char *what;
    double size, distance;
} Verdict;

static void judge(void *data)
{
    const Verdict *job = data;
    gridmul_verification *kept = job->executor->verification;
    const Element *element = &ELEMENTS[job->scale->view.type];
    double order = (double)max64(matrix_rows(job->scale), matrix_cols(job->scale)) + 1;
    double residual =
        job->distance / (ALLOWANCE * order * (element->roundoff * job->size + element->smallest));
    // A matrix that holds inf or NaN has no bound to be held to.
    if (!isfinite(job->size) || kept->outcome == GRIDMUL_FAILED)
        return;
    if (kept->outcome == GRIDMUL_UNCHECKED || !(residual <= kept->residual))
        *kept = (gridmul_verification){.outcome = residual <= 1 ? GRIDMUL_PASSED : GRIDMUL_FAILED,
                                       .residual = residual,
                                       .resolution = NAN};
    if (!(residual <= 1))
        status_set(job->executor->status, EXIT_VERIFY,
                   "verification failed: %s is off by %.3g times the rounding bound", job->what,
                   residual);
}

void verify_nearness(Executor *executor, const Matrix *found, const Matrix *expected,
                     const Matrix *scale, const char *what)
{
    Verdict verdict = {executor, scale, .what = what};
    find_largest(executor, scale, &verdict.size);
    executor_move(executor, found, 1, -1, expected);
    find_largest(executor, found, &verdict.distance);
    executor_compute(executor, judge, &verdict);
}

void verify_orthogonality(Executor *executor, const Matrix *q, const char *what)
{
    Scratch before = executor->scratch;
    Matrix product = executor_cyclic_matrix(executor, q->view.type, matrix_cols(q), matrix_cols(q));
    Matrix identity = executor_matrix(executor, &product, product.layout);
    Verdict verdict = {executor, q, what, .size = 1};
    executor_identity(executor, &identity);
    level3_multiply(executor, &(Gemm){1, 0, {matrix_adjoint(q), *q, product}}, false);
    executor_move(executor, &product, 1, -1, &identity);
    find_largest(executor, &product, &verdict.distance);
    executor_compute(executor, judge, &verdict);
    executor->scratch = before;
}
