// A block of reflectors is I - V T V^H, where the inverse of T is a triangle of V^H V with 1 / tau
// on its diagonal. With Y = V T, applying it is two wide products.
#include "comm/eigen/reflectors.h"

#include <math.h>

#include "comm/factor/triangular.h"
#include "comm/summa/level3.h"

// Making Y, and the zeros in V, cost in proportion to width / order.
static int64_t best_width(const Executor *executor, int64_t order)
{
    enum { UNIT = 32 };
    return min64(round_up((int64_t)(3 * sqrt((double)order)) + 1, UNIT),
                 executor->planner.problem.machine->blocking.depth);
}

static void multiply(Executor *executor, Scalar alpha, Matrix a, Matrix b, Scalar beta, Matrix c)
{
    level3_multiply(executor, &(Gemm){alpha, beta, {a, b, c}}, false);
}

typedef struct {
    const char *tau;
    int64_t first; // the block's first reflector
    Matrix v, y, inverse_t;
    int threads;
} Block;

static Scalar tau_of(const Block *block, int64_t index)
{
    ElementType type = block->v.view.type;
    return element_load(type, block->tau + (block->first + index) * ELEMENTS[type].size);
}

// Y = V. A reflector whose tau is 0 is the identity, which is the same as a v of zeros.
static void start_y(void *data)
{
    const Block *block = data;
    View v = block->v.view;
    for (int64_t col = 0; col < v.cols; col++)
        if (tau_of(block, axis_global(block->v.part.cols, col)) == 0)
            view_scale_columns(view_block(v, 0, col, v.rows, 1), 0);
    view_copy_parallel(block->y.view, v, block->threads);
}

static void set_diagonal(void *data)
{
    const Block *block = data;
    View view = block->inverse_t.view;
    Part part = block->inverse_t.part;
    for (int64_t col = 0; col < view.cols; col++) {
        int64_t index = axis_global(part.cols, col);
        Scalar value = tau_of(block, index);
        if (axis_owner(part.rows, index) == part.rows.me)
            element_store(view.type, view_at(view, axis_count_below(part.rows, index), col),
                          value != 0 ? 1 / value : 1);
    }
}

// `stored` is a unit trapezoid, and `c` has just the rows or columns that it acts on.
static void apply_block(Executor *executor, const Matrix *stored, const char *tau, int64_t first,
                        bool from_left, bool adjoint, const Matrix *c)
{
    Scratch before = executor->scratch;
    Matrix plain = matrix_as(stored, FORM_PLAIN, WHOLE);
    int64_t width = matrix_cols(stored);
    GridDim down = c->layout.rows.fast, across = c->layout.cols.fast;
    Distribution short_rows = distribution_normal(
        distribution_cyclic(width, (Cycle){ceil_div(width, down.size), 0}, down));
    Distribution short_cols = distribution_normal(
        distribution_cyclic(width, (Cycle){ceil_div(width, across.size), 0}, across));
    Layout of_v =
        from_left ? (Layout){c->layout.rows, short_cols} : (Layout){c->layout.cols, short_rows};
    Matrix v = executor_matrix(executor, &plain, of_v), y = executor_matrix(executor, &plain, of_v);
    Matrix square = executor_matrix(executor, &plain, (Layout){short_rows, short_cols});
    Matrix w = executor_matrix(executor, &plain,
                               from_left ? (Layout){short_rows, c->layout.cols}
                                         : (Layout){c->layout.rows, short_cols});
    Matrix inverse_t = matrix_as(&square, FORM_PLAIN, -stored->triangle.side);
    Block block = {tau, first, v, y, inverse_t, executor->threads};
    executor_expand(executor, &v, stored);
    executor_compute(executor, start_y, &block);
    multiply(executor, 1, matrix_adjoint(&v), v, 0,
             matrix_as(&square, FORM_HERMITIAN, inverse_t.triangle.side));
    executor_compute(executor, set_diagonal, &block);
    solve_right(executor, 1, &inverse_t, &y);
    // The block, or its adjoint, is I - left right^H.
    Matrix left = adjoint ? v : y, right_adjoint = matrix_adjoint(adjoint ? &y : &v);
    multiply(executor, 1, from_left ? right_adjoint : *c, from_left ? *c : left, 0, w);
    multiply(executor, -1, from_left ? left : w, from_left ? w : right_adjoint, 1, *c);
    executor->scratch = before;
}

// A lower triangle gives Q = H(0) H(1) ..., and an upper one the reverse.
void apply_reflectors(Executor *executor, const Reflectors *q, bool from_left, bool adjoint,
                      const Matrix *c)
{
    int rank = executor->world->rank;
    bool lower = q->a.triangle.side == LOWER, ascends = (from_left != adjoint) != lower;
    int64_t order = matrix_rows(&q->a), width = best_width(executor, order),
            blocks = ceil_div(order, width);
    Range all_rows = {0, matrix_rows(c)}, all_cols = {0, matrix_cols(c)};
    Matrix heads = q->a;
    heads.form = FORM_UNIT;
    heads.triangle = triangle_strict(heads.triangle);
    for (int64_t done = 0; done < blocks && all_rows.end > 0 && all_cols.end > 0; done++) {
        int64_t first = (ascends ? done : blocks - 1 - done) * width;
        Range cols = range_common((Range){first, first + width}, (Range){!lower, order - lower});
        Range rows = lower ? (Range){cols.first + 1, order} : (Range){0, cols.end - 1};
        if (range_length(cols) == 0)
            continue;
        Matrix stored = matrix_block(&heads, rank, rows, cols);
        Matrix part =
            matrix_block(c, rank, from_left ? rows : all_rows, from_left ? all_cols : rows);
        apply_block(executor, &stored, q->tau, cols.first, from_left, adjoint, &part);
    }
}
