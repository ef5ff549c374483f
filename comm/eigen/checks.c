#include "comm/eigen/checks.h"

#include <math.h>

#include "comm/eigen/reflectors.h"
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

static int64_t held(const Executor *executor, const Matrix *vector)
{
    return executor->stage == RUNNING ? vector->view.rows * vector->view.cols : 0;
}

static void set(const Matrix *vector, int64_t row, Scalar value)
{
    element_store(vector->view.type, view_at(vector->view, row, 0), value);
}

// Its entries have this size over the root of the order, so that no product overflows.
static Matrix random_vector(Executor *executor, const Matrix *like, double size)
{
    Matrix x = new_vector(executor, like);
    for (int64_t row = 0; row < held(executor, &x); row++)
        set(&x, row,
            (key_mix(executor->seed, (uint64_t)row) & 1 ? size : -size) /
                sqrt((double)matrix_rows(like)));
    return x;
}

static Matrix times(Executor *executor, const Matrix *matrix, const Matrix *x)
{
    Matrix y = new_vector(executor, matrix);
    level3_multiply(executor, &(Gemm){1, 0, {*matrix, *x, y}}, false);
    return y;
}

static Matrix times_tridiagonal(Executor *executor, const double *d, const double *e,
                                const Matrix *x)
{
    Matrix y = new_vector(executor, x);
    for (int64_t row = 0, order = held(executor, x); row < order; row++)
        set(&y, row,
            d[row] * view_entry(x->view, row, 0) +
                (e && row > 0 ? e[row - 1] * view_entry(x->view, row - 1, 0) : 0) +
                (e && row + 1 < order ? e[row] * view_entry(x->view, row + 1, 0) : 0));
    return y;
}

static double norm_of(const Executor *executor, const double *d, const double *e, int64_t order)
{
    double largest = 0;
    for (int64_t row = 0; row < order && executor->stage == RUNNING; row++)
        largest = fmax(largest, fmax(fabs(d[row]), row + 1 < order ? fabs(e[row]) : 0));
    return largest;
}

static void compare(Executor *executor, const char *what, const Matrix *first, const Matrix *second,
                    double norm)
{
    const Element *element = &ELEMENTS[first->view.type];
    double order = (double)matrix_rows(first), distance = 0;
    if (executor->stage != RUNNING)
        return;
    for (int64_t row = 0; row < held(executor, first); row++)
        distance = hypot(distance,
                         cabs(view_entry(first->view, row, 0) - view_entry(second->view, row, 0)));
    double residual = distance / (ALLOWANCE * (order + 1) *
                                  (element->roundoff * norm + order * element->smallest));
    // A matrix that holds inf or NaN has no bound to be held to.
    residual = all_reduce_figure(!isfinite(norm)   ? 0
                                 : isnan(residual) ? INFINITY
                                                   : residual,
                                 MPI_MAX, executor->world->comm);
    if (residual > 1)
        status_set(executor->status, EXIT_VERIFY,
                   "verification failed: %s is off by %.3g times the rounding bound", what,
                   residual);
}

static bool are_finite(const Executor *executor, const double *d, int64_t order)
{
    bool finite = true;
    for (int64_t row = 0; row < order && executor->stage == RUNNING; row++)
        finite &= isfinite(d[row]);
    return finite;
}

void verify_tridiagonal(Executor *executor, const Matrix *initial, const Matrix *reduced,
                        Tridiagonal result)
{
    if (!executor->verifies)
        return;
    Scratch before = executor->scratch;
    int64_t order = matrix_rows(initial);
    const double *e =
        executor->stage == RUNNING ? result.e + (initial->triangle.side == UPPER) : NULL;
    Reflectors q = {*reduced, result.tau};
    executor->verifies = false;
    Matrix x = random_vector(executor, initial, 0.25), expected = times(executor, initial, &x);
    apply_reflectors(executor, &q, true, true, &x);
    Matrix found = times_tridiagonal(executor, result.d, e, &x);
    apply_reflectors(executor, &q, true, false, &found);
    compare(executor, "Q T Q^H", &expected, &found,
            are_finite(executor, result.d, order) ? norm_of(executor, result.d, e, order) : NAN);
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
    executor->verifies = false;
    Matrix x = random_vector(executor, z, 0.25), zx = times(executor, z, &x),
           again = times(executor, &transposed, &zx);
    Matrix scaled = times_tridiagonal(executor, values, NULL, &x);
    Matrix expected = times_tridiagonal(executor, d, e, &zx), found = times(executor, z, &scaled);
    compare(executor, "the orthogonality of Z", &x, &again, 1);
    compare(executor, "T Z - Z D", &expected, &found, norm_of(executor, d, e, matrix_rows(z)));
    executor->verifies = true;
    executor->scratch = before;
}
