#include "comm/factor/nearness.h"

#include <math.h>
#include <string.h>

#include "kernels/factor/columns.h"

// The errors of stable methods stay far below this many times order * roundoff * largest entry.
static const double ALLOWANCE = 100;

typedef struct {
    Executor *executor;
    const Matrix *matrix;
    double *largest;
} Search;

// Sizes are compared as the bits of doubles, so NaN is the largest.
static void search_part(void *data)
{
    const Search *job = data;
    Matrix stored = job->matrix->transposed ? matrix_transposed(job->matrix) : *job->matrix;
    Mask mask = {matrix_stored(&stored), stored.part};
    const Element *element = &ELEMENTS[stored.view.type];
    int64_t bits = 0;
    for (int64_t col = 0; col < stored.view.cols && stored.view.rows > 0; col++) {
        Range rows = mask_rows_in_any(&mask, (Range){col, col + 1});
        View parts =
            view_dense(view_at(stored.view, rows.first, col), element_type(element->single, false),
                       range_length(rows) * element->reals, 1);
        bits = max64(bits, column_largest(parts).size);
    }
    world_maximum(job->executor->world, &bits, 1);
    memcpy(job->largest, &bits, sizeof bits);
}

void find_largest(Executor *executor, const Matrix *matrix, double *largest)
{
    executor_compute(executor, search_part, &(Search){executor, matrix, largest});
}

typedef struct {
    Executor *executor;
    const Matrix *expected;
    const char *what;
    double size, distance;
} Verdict;

static void judge(void *data)
{
    const Verdict *job = data;
    gridmul_verification *kept = job->executor->verification;
    const Element *element = &ELEMENTS[job->expected->view.type];
    double order = (double)max64(matrix_rows(job->expected), matrix_cols(job->expected)) + 1;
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
                     const char *what)
{
    Verdict verdict = {executor, expected, .what = what};
    find_largest(executor, expected, &verdict.size);
    executor_move(executor, found, 1, -1, expected);
    find_largest(executor, found, &verdict.distance);
    executor_compute(executor, judge, &verdict);
}
