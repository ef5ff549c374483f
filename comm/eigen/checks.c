#include "comm/eigen/checks.h"

#include <math.h>

#include "comm/factor/nearness.h"
#include "comm/factor/scaling.h"
#include "comm/ranks/collectives.h"
#include "comm/summa/level3.h"
#include "instrument/region.h"

// The errors of stable methods stay far below this many times order * roundoff * norm.
static const double ALLOWANCE = 20;

// The first rank holds it, and does the arithmetic with T.
static Matrix new_vector(Executor *executor, const Matrix *like)
{
    Matrix plain = matrix_as(like, FORM_PLAIN, WHOLE);
    return executor_matrix(executor, &plain,
                           layout_on_one_rank(matrix_rows(like), 1, 0, executor->world->size));
}

// T has d on its diagonal, and beside it e from the entry `shift` on. Without e it is diagonal.
typedef struct {
    const double *d, *e;
    int64_t shift;
} Diagonals;

// The operands of some of the first rank's arithmetic.
typedef struct {
    Executor *executor;
    Diagonals t;
    Matrix x, y;
    const char *what;
} VectorPair;

static int64_t held(const Matrix *vector)
{
    return vector->view.rows * vector->view.cols;
}

static void set(const Matrix *vector, int64_t row, Scalar value)
{
    element_store(vector->view.type, view_at(vector->view, row, 0), value);
}

// Its entries are small enough that no product overflows.
static void fill_at_random(void *data)
{
    const VectorPair *pair = data;
    for (int64_t row = 0; row < held(&pair->x); row++)
        set(&pair->x, row,
            (key_mix(pair->executor->seed, (uint64_t)row) & 1 ? 0.25 : -0.25) /
                sqrt((double)matrix_rows(&pair->x)));
}

static Matrix random_vector(Executor *executor, const Matrix *like)
{
    VectorPair pair = {executor, .x = new_vector(executor, like)};
    executor_compute(executor, fill_at_random, &pair);
    return pair.x;
}

static Matrix times(Executor *executor, const Matrix *matrix, const Matrix *x)
{
    Matrix y = new_vector(executor, matrix);
    level3_multiply(executor, &(Gemm){1, 0, {*matrix, *x, y}}, false);
    return y;
}

static void multiply_by_t(void *data)
{
    const VectorPair *pair = data;
    const double *d = pair->t.d, *e = pair->t.e ? pair->t.e + pair->t.shift : NULL;
    View x = pair->x.view;
    for (int64_t row = 0, order = held(&pair->x); row < order; row++)
        set(&pair->y, row,
            d[row] * view_entry(x, row, 0) +
                (e && row > 0 ? e[row - 1] * view_entry(x, row - 1, 0) : 0) +
                (e && row + 1 < order ? e[row] * view_entry(x, row + 1, 0) : 0));
}

static Matrix times_tridiagonal(Executor *executor, Diagonals t, const Matrix *x)
{
    VectorPair pair = {executor, t, *x, .y = new_vector(executor, x)};
    executor_compute(executor, multiply_by_t, &pair);
    return pair.y;
}

// 1 without a T, and NaN when its diagonal is not finite.
static double norm_of(Diagonals t, int64_t order)
{
    double largest = !t.d;
    for (int64_t row = 0; row < order && t.d; row++) {
        if (!isfinite(t.d[row]))
            return NAN;
        largest =
            fmax(largest, fmax(fabs(t.d[row]), row + 1 < order ? fabs(t.e[row + t.shift]) : 0));
    }
    return largest;
}

// Fails the call unless x = y, to within rounding errors of the size of T.
static void compare(void *data)
{
    const VectorPair *pair = data;
    Executor *executor = pair->executor;
    const Element *element = &ELEMENTS[pair->x.view.type];
    double order = (double)matrix_rows(&pair->x), distance = 0,
           norm = norm_of(pair->t, matrix_rows(&pair->x));
    for (int64_t row = 0; row < held(&pair->x); row++)
        distance = hypot(distance,
                         cabs(view_entry(pair->x.view, row, 0) - view_entry(pair->y.view, row, 0)));
    double residual = distance / (ALLOWANCE * (order + 1) *
                                  (element->roundoff * norm + order * element->smallest));
    // A matrix that holds inf or NaN has no bound to be held to.
    residual = all_reduce_figure(!isfinite(norm)   ? 0
                                 : isnan(residual) ? INFINITY
                                                   : residual,
                                 MPI_MAX, executor->world->comm);
    if (residual > 1)
        status_set(executor->status, EXIT_VERIFY,
                   "verification failed: %s is off by %.3g times the rounding bound", pair->what,
                   residual);
}

void verify_tridiagonal(Executor *executor, const Matrix *initial, const Matrix *reduced,
                        Tridiagonal result)
{
    if (!executor->verifies)
        return;
    Scratch before = executor->scratch;
    Diagonals t = {result.d, result.e, initial->triangle.side == UPPER};
    Reduced q = {*reduced, result.tau, 1};
    executor->verifies = false;
    Matrix x = random_vector(executor, initial), expected = times(executor, initial, &x);
    apply_reduction(executor, &q, true, true, &x);
    Matrix found = times_tridiagonal(executor, t, &x);
    apply_reduction(executor, &q, true, false, &found);
    executor_compute(executor, compare, &(VectorPair){executor, t, expected, found, "Q T Q^H"});
    executor->verifies = true;
    executor->scratch = before;
}

void verify_eigenpairs(Executor *executor, const double *d, const double *e, const double *values,
                       const Matrix *z)
{
    if (!executor->verifies)
        return;
    Scratch before = executor->scratch;
    Matrix transposed = matrix_transposed(z);
    Diagonals t = {d, e, 0};
    executor->verifies = false;
    Matrix x = random_vector(executor, z), zx = times(executor, z, &x),
           again = times(executor, &transposed, &zx);
    Matrix scaled = times_tridiagonal(executor, (Diagonals){.d = values}, &x);
    Matrix expected = times_tridiagonal(executor, t, &zx), found = times(executor, z, &scaled);
    executor_compute(executor, compare,
                     &(VectorPair){executor, .x = x, again, "the orthogonality of Z"});
    executor_compute(executor, compare, &(VectorPair){executor, t, expected, found, "T Z - Z D"});
    executor->verifies = true;
    executor->scratch = before;
}

void verify_eigenvectors(Executor *executor, const Matrix *a, const double *values, const Matrix *z)
{
    Scratch before = executor->scratch;
    Matrix scaled = executor_keep(executor, z), product = executor_matrix(executor, z, z->layout);
    scale_columns(executor, &scaled, values);
    level3_multiply(executor, &(Gemm){1, 0, {*a, *z, product}}, false);
    verify_nearness(executor, &product, &scaled, a, "A Z - Z D");
    executor->scratch = before;
    verify_orthogonality(executor, z, "the orthogonality of Z");
}
