#include "comm/factor/scaling.h"

#include <math.h>
#include <string.h>

#include "comm/ranks/collectives.h"
#include "kernels/factor/columns.h"
#include "kernels/factor/householder.h"

typedef struct {
    Executor *executor;
    const Matrix *matrix;
    double *found;
} Search;

// The real and imaginary parts of a local column's stored entries.
static View parts_of(const Matrix *matrix, int64_t col)
{
    const Element *element = &ELEMENTS[matrix->view.type];
    Range rows =
        mask_rows_in_any(&(Mask){matrix_stored(matrix), matrix->part}, (Range){col, col + 1});
    return view_dense(view_at(matrix->view, rows.first, col), element_type(element->single, false),
                      range_length(rows) * element->reals, 1);
}

// Sizes are compared as the bits of doubles, so NaN is the largest.
static void agree_on_size(const Search *job, int64_t bits)
{
    world_maximum(job->executor->world, &bits, 1);
    memcpy(job->found, &bits, sizeof bits);
}

static void search_part(void *data)
{
    const Search *job = data;
    Matrix stored = job->matrix->transposed ? matrix_transposed(job->matrix) : *job->matrix;
    int64_t bits = 0;
    for (int64_t col = 0; col < stored.view.cols && stored.view.rows > 0; col++)
        bits = max64(bits, column_largest(parts_of(&stored, col)).size);
    agree_on_size(job, bits);
}

void find_largest(Executor *executor, const Matrix *matrix, double *largest)
{
    executor_compute(executor, search_part, &(Search){executor, matrix, largest});
}

static void search_columns(void *data)
{
    const Search *job = data;
    const Matrix *matrix = job->matrix;
    memset(job->found, 0, (size_t)matrix_cols(matrix) * sizeof(double));
    for (int64_t col = 0; col < matrix->view.cols && matrix->view.rows > 0; col++)
        memcpy(&job->found[axis_global(matrix->part.cols, col)],
               &(int64_t){max64(0, column_largest(parts_of(matrix, col)).size)}, sizeof(double));
    all_reduce(job->found, matrix_cols(matrix), MPI_INT64_T, MPI_MAX, job->executor->world->comm);
}

void find_largest_by_column(Executor *executor, const Matrix *matrix, double *largest)
{
    executor_compute(executor, search_columns, &(Search){executor, matrix, largest});
}

static void read_diagonal(void *data)
{
    const Search *job = data;
    Part part = job->matrix->part;
    memset(job->found, 0, (size_t)matrix_cols(job->matrix) * sizeof(double));
    for (int64_t col = 0; col < job->matrix->view.cols && job->matrix->view.rows > 0; col++) {
        int64_t index = axis_global(part.cols, col);
        if (axis_owner(part.rows, index) == part.rows.me)
            job->found[index] =
                creal(view_entry(job->matrix->view, axis_count_below(part.rows, index), col));
    }
    all_reduce(job->found, matrix_cols(job->matrix), MPI_DOUBLE, MPI_SUM,
               job->executor->world->comm);
}

void find_diagonal(Executor *executor, const Matrix *matrix, double *diagonal)
{
    executor_compute(executor, read_diagonal, &(Search){executor, matrix, diagonal});
}

// MPI does not promise every rank the same rounding of a sum, and algorithms branch on this one.
static void add_squares(void *data)
{
    const Search *job = data;
    double sum = 0;
    int64_t bits;
    for (int64_t col = 0; col < job->matrix->view.cols && job->matrix->view.rows > 0; col++) {
        Squares squares = column_squares(parts_of(job->matrix, col));
        sum += squares.sums[LARGE_SQUARES] == 0 ? squares.sums[MEDIUM_SQUARES] : INFINITY;
    }
    all_reduce(&sum, 1, MPI_DOUBLE, MPI_SUM, job->executor->world->comm);
    memcpy(&bits, &(double){fabs(sqrt(sum))}, sizeof bits);
    agree_on_size(job, bits);
}

void find_norm(Executor *executor, const Matrix *matrix, double *norm)
{
    executor_compute(executor, add_squares, &(Search){executor, matrix, norm});
}

// A large matrix is scaled as little as will do, so that its small entries keep their digits.
double scale_into_range(Executor *executor, const Matrix *matrix)
{
    const Element *element = &ELEMENTS[matrix->view.type];
    double largest = 1,
           most = element->largest / 16 / (double)(matrix_rows(matrix) + matrix_cols(matrix)),
           factor = 1;
    find_largest(executor, matrix, &largest);
    if (largest > most && isfinite(largest))
        factor = ldexp(1, ilogb(most) - ilogb(largest) - 1);
    else if (largest > 0 && largest < sqrt(element->smallest))
        factor = ldexp(1, -ilogb(sqrt(element->smallest)));
    executor_scale(executor, matrix, factor);
    return factor;
}

typedef struct {
    const Matrix *matrix;
    const double *factors;
} Scaling;

static void scale_own_columns(void *data)
{
    const Scaling *job = data;
    View view = job->matrix->view;
    for (int64_t col = 0; col < view.cols; col++)
        view_scale_columns(view_block(view, 0, col, view.rows, 1),
                           job->factors[axis_global(job->matrix->part.cols, col)]);
}

void scale_columns(Executor *executor, const Matrix *matrix, const double *factors)
{
    executor_compute(executor, scale_own_columns, &(Scaling){matrix, factors});
}
