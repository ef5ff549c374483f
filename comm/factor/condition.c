// Estimates the condition number of R A C, where the diagonal matrices R and C scale the rows and
// columns. It takes one step of Hager's method, which is two solves with a few right-hand sides:
// y = inverse(R A C) p for random p, and z = inverse(R A C)^H sign(y). No entry of z exceeds the
// 1-norm of the inverse, and the largest is close to it when the matrix is nearly singular.
//
// For any R, the best C is the one that gives every column the sum 1 (van der Sluis). No simple R
// is best for all matrices, so up to three are tried, until one shows that A is not singular.
#include "comm/factor/condition.h"

#include <math.h>

#include "comm/factor/lu.h"
#include "comm/factor/triangular.h"
#include "comm/summa/terms.h"
#include "instrument/region.h"

enum { PROBES = 2 };
enum { ROWS_AS_THEY_ARE, ROWS_BY_THEIR_SUMS, ROWS_BY_THE_DIAGONAL, SCALINGS };

typedef struct {
    Executor *executor;
    Verifier verifier;
    const Matrix *a, *factors;
    const int64_t *pivots;
    int64_t order;
    Matrix vectors; // the right-hand sides, which a solve replaces
    // These are whole on every rank. The first two are the diagonals of inverse(R) and inverse(C).
    Wide *row_sizes, *col_sizes, *weights;
    Wide largest_col_sum; // of |A|
    int scaling;
    Wide factor; // that the latest right-hand sides were multiplied by
    double reciprocal, *rcond, *growth;
} Estimate;

static Terms whole(const Estimate *job, Wide *entries)
{
    return (Terms){entries, {0, job->order}, 1};
}

// A NaN counts as infinite.
static Wide largest_of(const Estimate *job, const Wide *entries)
{
    Wide most = 0;
    for (int64_t index = 0; index < job->order; index++)
        most = isnan(entries[index]) ? INFINITY : fmaxl(most, entries[index]);
    return most;
}

// sums = |matrix| / divisors, where NULL stands for ones. Returns the largest sum.
static Wide sum_rows(const Estimate *job, Matrix matrix, const Wide *divisors, Wide *sums)
{
    for (int64_t col = 0; col < job->order; col++)
        job->weights[col] = divisors ? 1 / divisors[col] : 1;
    terms_add_product(&job->verifier, &matrix, 1, whole(job, job->weights),
                      terms_filled(sums, (Range){0, job->order}, 1, 0), false);
    terms_sum(&job->verifier, whole(job, sums));
    return largest_of(job, sums);
}

static void take_roots_of_diagonal(const Estimate *job)
{
    Part part = job->a->part;
    terms_filled(job->row_sizes, (Range){0, job->order}, 1, 0);
    for (int64_t col = 0; col < job->a->view.cols; col++) {
        int64_t index = axis_global(part.cols, col);
        if (axis_owner(part.rows, index) != part.rows.me)
            continue;
        Scalar entry = view_entry(job->a->view, axis_count_below(part.rows, index), col);
        double size = job->a->form == FORM_HERMITIAN ? fabs(creal(entry)) : cabs(entry);
        job->row_sizes[index] = size > 0 ? sqrt(size) : 1;
    }
    terms_sum(&job->verifier, whole(job, job->row_sizes));
}

static void find_sizes(Estimate *job)
{
    int scaling = job->scaling;
    if (scaling == ROWS_AS_THEY_ARE)
        terms_filled(job->row_sizes, (Range){0, job->order}, 1, 1);
    else if (scaling == ROWS_BY_THEIR_SUMS)
        sum_rows(job, *job->a, NULL, job->row_sizes);
    else
        take_roots_of_diagonal(job);
    Wide largest = sum_rows(job, matrix_transposed(job->a), job->row_sizes, job->col_sizes);
    if (scaling == ROWS_AS_THEY_ARE)
        job->largest_col_sum = largest;
}

// Gives each right-hand side these sizes, with random signs or with the signs that it has. They are
// all multiplied by the factor that is returned, so that neither they nor the solution overflow.
static Wide set_vectors(const Estimate *job, const Wide *sizes, bool at_random)
{
    View view = job->vectors.view;
    Wide factor = sqrtl(job->largest_col_sum) / largest_of(job, sizes);
    for (int64_t col = 0; col < view.cols; col++)
        for (int64_t row = 0; row < view.rows; row++) {
            int64_t index = axis_global(job->vectors.part.rows, row);
            uint64_t bits =
                key_mix(key_mix(1, (uint64_t)index), axis_global(job->vectors.part.cols, col));
            Scalar sign = view_entry(view, row, col);
            if (at_random)
                sign = (1 + (double)(bits >> 12) * 0x1p-52) * (bits & 1 ? 1 : -1);
            else
                sign = sign != 0 ? sign / cabs(sign) : 1;
            element_store(view.type, view_at(view, row, col),
                          sign * (double)(factor * sizes[index]));
        }
    return factor;
}

static void solve(const Estimate *job, bool with_adjoint)
{
    Matrix adjoint = matrix_adjoint(job->factors);
    if (job->a->form == FORM_HERMITIAN)
        solve_with_cholesky(job->executor, job->factors, &job->vectors);
    else
        solve_with_lu(job->executor, with_adjoint ? &adjoint : job->factors, job->pivots,
                      &job->vectors);
}

static double norm_of_inverse(const Estimate *job, Wide factor)
{
    View view = job->vectors.view;
    double most = 0;
    for (int64_t col = 0; col < view.cols; col++)
        for (int64_t row = 0; row < view.rows; row++) {
            Wide size = cabs(view_entry(view, row, col)) / factor *
                        job->row_sizes[axis_global(job->vectors.part.rows, row)];
            most = isnan(size) ? INFINITY : fmax(most, (double)size);
        }
    return all_reduce_figure(most, MPI_MAX, job->verifier.world->comm);
}

static void start_probes(void *data)
{
    Estimate *job = data;
    find_sizes(job);
    set_vectors(job, job->row_sizes, true);
}

static void turn_probes(void *data)
{
    Estimate *job = data;
    job->factor = set_vectors(job, job->col_sizes, false);
}

static void read_probes(void *data)
{
    Estimate *job = data;
    job->reciprocal = fmax(job->reciprocal, fmin(1, 1 / norm_of_inverse(job, job->factor)));
}

static void report(void *data)
{
    Estimate *job = data;
    bool finite = isfinite(job->largest_col_sum);
    double growth = 1;
    if (finite && job->order > 0 && job->a->form != FORM_HERMITIAN)
        growth = (double)(sum_rows(job, matrix_as(job->factors, FORM_PLAIN, UPPER), NULL,
                                   job->row_sizes) /
                          sum_rows(job, *job->a, NULL, job->row_sizes));
    if (job->rcond)
        *job->rcond = finite ? job->reciprocal : NAN;
    if (job->growth)
        *job->growth = finite ? growth : NAN;
}

void estimate_condition(Executor *executor, const Matrix *a, const Matrix *factors,
                        const int64_t *pivots, double *rcond, double *growth)
{
    int64_t order = matrix_rows(a), bytes = order * (int64_t)sizeof(Wide);
    Scratch before = executor->scratch;
    Matrix plain = matrix_as(factors, FORM_PLAIN, WHOLE);
    Estimate job = {executor,
                    {executor->world, executor->threads, 0, NULL},
                    a,
                    factors,
                    pivots,
                    .order = order,
                    .reciprocal = order == 0,
                    rcond,
                    growth};
    Layout layout = {factors->layout.rows, factors->layout.cols};
    layout.cols = distribution_within(layout.cols, (Range){0, min64(order, PROBES)});
    job.vectors = executor_matrix(executor, &plain, layout);
    job.row_sizes = executor_bytes(executor, bytes);
    job.col_sizes = executor_bytes(executor, bytes);
    job.weights = executor_bytes(executor, bytes);
    for (; job.scaling < SCALINGS && job.reciprocal < ELEMENTS[a->view.type].roundoff;
         job.scaling++) {
        executor_compute(executor, start_probes, &job);
        solve(&job, false);
        executor_compute(executor, turn_probes, &job);
        solve(&job, true);
        executor_compute(executor, read_probes, &job);
    }
    executor_compute(executor, report, &job);
    executor->scratch = before;
}
