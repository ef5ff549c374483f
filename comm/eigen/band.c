#include "comm/eigen/band.h"

#include "comm/factor/fetch.h"
#include "comm/factor/qr.h"
#include "kernels/factor/solve.h"
#include "kernels/matrix/update.h"

// A step's reflectors are I - V T V^H. With Y = A V and W = Y T - V T^H (V^H Y) T / 2, the trailing
// matrix becomes A - V W^H - W V^H. The sweep does that with the panels [V W] and [W V].
typedef struct {
    Qr qr;
    Product by_columns; // for products over a rank's columns
    char *v_by_cols, *y_by_rows;
} Reduction;

static void arrange(void *data, const ProductSpec *spec, Arena *arena)
{
    Reduction *job = data;
    ProductSpec over_columns = *spec;
    int64_t width = over_columns.cols = spec->longest_depth / 2, size = ELEMENTS[spec->type].size;
    over_columns.longest_depth = spec->cols;
    qr_arrange(&job->qr, spec, arena);
    product_arrange(&job->by_columns, &over_columns, arena);
    job->v_by_cols = arena_take(arena, view_padded_rows(spec->type, spec->cols) * width * size);
    job->y_by_rows = arena_take(arena, view_padded_rows(spec->type, spec->rows) * width * size);
}

// The first or the second half of a panel's columns.
static Matrix half_of(const Sweep *sweep, PanelKind kind, int half)
{
    Matrix share = sweep->shares[kind];
    int64_t width = matrix_cols(&share) / 2;
    return matrix_in(view_block(share.view, 0, half * width, share.view.rows, width),
                     (Layout){share.layout.rows, distribution_replicated(width)},
                     sweep->executor->world->rank);
}

static Matrix conjugate_of(Matrix matrix)
{
    matrix.view = view_transpose(view_adjoint(matrix.view));
    return matrix;
}

// The conjugate of a half of the column panel becomes the other half of the row panel.
static void mirror_half(Sweep *sweep, int half)
{
    Matrix to = half_of(sweep, ROW_PANEL, !half),
           from = conjugate_of(half_of(sweep, COLUMN_PANEL, half));
    sweep_move(sweep, NULL, &to, &from);
}

static void scale_diagonal(const Matrix *a, double factor)
{
    for (int64_t col = 0; col < a->view.cols; col++) {
        int64_t index = axis_global(a->part.cols, col), row = axis_count_below(a->part.rows, index);
        if (axis_owner(a->part.rows, index) == a->part.rows.me)
            element_store(a->view.type, view_at(a->view, row, col),
                          factor * creal(view_entry(a->view, row, col)));
    }
}

// y = A v. With half of its diagonal in the lower triangle L, that is L v + L^H v.
static void multiply_by_trailing(Sweep *sweep, Reduction *job, const Matrix *a, const Matrix *v,
                                 const Matrix *y)
{
    int rank = sweep->executor->world->rank, threads = sweep->executor->threads;
    Reflecting *reflecting = &job->qr.reflecting;
    const GridDim *down = &a->layout.rows.fast, *across = &a->layout.cols.fast;
    ElementType type = a->view.type;
    Layout by_rows = {a->layout.rows, v->layout.cols}, by_cols = {a->layout.cols, v->layout.cols};
    Matrix v_by_rows = matrix_new(type, by_rows, rank, &(Arena){reflecting->v, 0});
    Matrix v_by_cols = matrix_new(type, by_cols, rank, &(Arena){job->v_by_cols, 0});
    Matrix y_by_rows = matrix_new(type, by_rows, rank, &(Arena){job->y_by_rows, 0});
    Matrix adjoint = matrix_new(type, layout_transposed(by_cols), rank, &(Arena){reflecting->w, 0}),
           y_by_cols = matrix_adjoint(&adjoint);
    Mask lower = matrix_mask(a);
    Matrix v_mirrored = conjugate_of(half_of(sweep, ROW_PANEL, 1)),
           y_mirrored = half_of(sweep, ROW_PANEL, 0);
    mirror_half(sweep, 0);
    sweep_move(sweep, across, &v_by_rows, v);
    sweep_move(sweep, down, &v_by_cols, &v_mirrored);
    view_scale(y_mirrored.view, 0, threads);
    view_scale(y_by_rows.view, 0, threads);
    view_scale(adjoint.view, 0, threads);
    scale_diagonal(a, 0.5);
    product_run(&job->by_columns, 1, panel_of(a->view), panel_of(view_transpose(v_by_cols.view)), 1,
                y_by_rows.view, &(Structure){OF_A, lower});
    product_run(&reflecting->inner, 1, panel_of(view_adjoint(v_by_rows.view)),
                panel_of(view_transpose(a->view)), 1, adjoint.view,
                &(Structure){OF_B, mask_transposed(&lower)});
    scale_diagonal(a, 2);
    sweep_sum(sweep, *down, &y_mirrored, &y_by_cols);
    sweep_move(sweep, NULL, y, &y_mirrored);
    sweep_sum(sweep, *across, y, &y_by_rows);
}

static void make_pairs(Sweep *sweep, Range step)
{
    Reduction *job = sweep->rule.data;
    Reflecting *reflecting = &job->qr.reflecting;
    const PanelTools *tools = &sweep->tools;
    int64_t width = range_length(step);
    Range rest = sweep_span(sweep, COLUMN_PANEL, step);
    Matrix v = half_of(sweep, COLUMN_PANEL, 0), w = half_of(sweep, COLUMN_PANEL, 1);
    Matrix trailing = matrix_block(&sweep->target, sweep->executor->world->rank, rest, rest);
    qr_factor_panel(sweep, &job->qr, &v, step);
    multiply_by_trailing(sweep, job, &trailing, &v, &w);
    if (!sweep_is_maker(sweep))
        return;
    View products = qr_inner_product(&job->qr, sweep->shares[COLUMN_PANEL].view, v.view);
    View inverse_t = view_block(products, 0, 0, width, width),
         y_by_v = view_block(products, width, 0, width, width);
    View middle = view_padded(tools->spare, products.type, width, width);
    if (w.view.rows == 0)
        return;
    reflecting_invert_t(reflecting, inverse_t, step.first);
    solve_from_right(tools->product, y_by_v, inverse_t, UPPER, false, tools->for_solving);
    view_update(middle, &(Update){0, 1, ELEMENTS[middle.type].reals == 2}, view_transpose(y_by_v));
    product_run(tools->product, -0.5, panel_of(v.view), panel_of(view_transpose(middle)), 1, w.view,
                NULL);
    solve_from_right(tools->product, w.view, inverse_t, UPPER, false, tools->for_solving);
}

static void mirror_pairs(Sweep *sweep, Range step)
{
    (void)step;
    mirror_half(sweep, 1);
}

void reduce_to_band(Executor *executor, const Matrix *a, int64_t width, char *tau)
{
    int rank = executor->world->rank;
    Range below = {width, matrix_rows(a)};
    Matrix lower = matrix_as(a, FORM_PLAIN, LOWER),
           trailing = matrix_block(&lower, rank, below, below);
    Matrix panels = matrix_block(a, rank, below, (Range){0, range_length(below)});
    Reduction job = {.qr = {{tau, LOWER, .adjoint = true}, tau, .world = executor->world}};
    sweep_run(executor, &trailing,
              (SweepRule){{{make_pairs, SPAN_FROM_STEP, REFLECTED, &panels, .waits = true},
                           {mirror_pairs, SPAN_FROM_STEP, SUMMED, .waits = true}},
                          .extent = range_length(below),
                          .alpha = -1,
                          .columns = width,
                          .has_pairs = true,
                          arrange,
                          &job});
}
