#include "comm/factor/least_squares.h"

#include <math.h>

#include "comm/factor/inverse.h"
#include "comm/factor/qr.h"
#include "comm/factor/scaling.h"
#include "comm/factor/triangular.h"
#include "kernels/factor/columns.h"

typedef struct {
    const Matrix *matrix;
    double *largest;
} Sizes;

static void divide_columns(void *data)
{
    const Sizes *job = data;
    View view = job->matrix->view;
    for (int64_t col = 0; col < view.cols; col++)
        column_divide(view_block(view, 0, col, view.rows, 1),
                      job->largest[axis_global(job->matrix->part.cols, col)]);
}

// The error of QR in a column is relative to that column, and grows as the root of its length. So
// the columns are dependent if a change that small can make R singular, whatever their units.
static bool has_full_rank(Executor *executor, const Matrix *r, int64_t rows)
{
    Scratch before = executor->scratch;
    int64_t order = matrix_rows(r);
    bool verifies = executor->verifies;
    double largest_of_inverse = 1;
    Matrix copy = executor_cyclic_matrix(executor, r->view.type, order, order),
           triangle = matrix_as(&copy, FORM_PLAIN, UPPER);
    Sizes sizes = {&copy, executor_bytes(executor, order * (int64_t)sizeof(double))};
    executor_expand(executor, &copy, r);
    find_largest_by_column(executor, &copy, sizes.largest);
    executor_compute(executor, divide_columns, &sizes);
    // The inverse of a singular matrix overflows, which is the answer and no fault.
    executor->verifies = false;
    invert_triangle(executor, &triangle);
    executor->verifies = verifies;
    find_largest(executor, &triangle, &largest_of_inverse);
    executor->scratch = before;
    return 4 * sqrt((double)rows) * ELEMENTS[r->view.type].roundoff * largest_of_inverse < 1;
}

bool solve_least_squares(Executor *executor, const Matrix *a, bool adjoint, const Matrix *b)
{
    Matrix tall = as_tall(executor, a);
    int rank = executor->world->rank;
    int64_t rows = matrix_rows(&tall), order = matrix_cols(&tall);
    char *tau = executor_bytes(executor, order * ELEMENTS[a->view.type].size);
    Range all = {0, matrix_cols(b)};
    Matrix top = matrix_block(b, rank, (Range){0, order}, all),
           rest = matrix_block(b, rank, (Range){order, rows}, all);
    Matrix r = qr_triangle(executor, &tall), r_adjoint = matrix_adjoint(&r);
    Reflectors q = qr_reflectors(executor, &tall, tau);
    double scale_of_a = scale_into_range(executor, &tall);
    factor_qr(executor, &tall, tau);
    if (!has_full_rank(executor, &r, rows))
        return false;
    if ((matrix_rows(a) == rows) != adjoint) {
        double scale_of_b = scale_into_range(executor, b);
        apply_reflectors(executor, &q, true, true, b);
        solve_with_factor(executor, &r, &top);
        executor_scale(executor, &top, scale_of_a / scale_of_b);
        executor_scale(executor, &rest, 1 / scale_of_b);
    } else {
        double scale_of_b = scale_into_range(executor, &top);
        solve_with_factor(executor, &r_adjoint, &top);
        executor_scale(executor, &rest, 0);
        apply_reflectors(executor, &q, true, false, b);
        executor_scale(executor, b, scale_of_a / scale_of_b);
    }
    return true;
}
