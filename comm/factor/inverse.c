#include "comm/factor/inverse.h"

#include "comm/factor/borrow.h"
#include "comm/factor/fetch.h"
#include "comm/summa/level3.h"

static void zero_block(const Sweep *sweep, const Matrix *block)
{
    Mask stored = {matrix_stored(block), block->part};
    mask_scale(&stored, block->view, 0, sweep->executor->threads);
}

// The columns that are done hold X. In the others, the rows of the steps so far hold what is left
// of the identity's rows, and the rest still hold T. A step finds [X01; X11] = [B01; I]
// inverse(T11).
static void invert_columns(Sweep *sweep, Range step)
{
    const Matrix *t = &sweep->target;
    Matrix block = panel_block(sweep, COLUMN_PANEL, t, step), share = sweep->shares[COLUMN_PANEL];
    int64_t first = step.first - sweep_span(sweep, COLUMN_PANEL, step).first;
    Range own = axis_local_range(share.part.rows, (Range){first, first + range_length(step)});
    fetch_diagonal(sweep, t, step);
    fetch_share(sweep, COLUMN_PANEL, t, step);
    view_scale(view_block(share.view, own.first, 0, range_length(own), share.view.cols), 0, 1);
    mask_set_diagonal(&(Mask){block.triangle, share.part}, share.view, false, 1);
    solve_from_right(sweep->tools.product, share.view, sweep->diagonal.view, t->triangle.side,
                     t->form == FORM_UNIT, sweep->tools.for_solving);
    share.form = block.form;
    share.triangle = block.triangle;
    sweep_move(sweep, &block.layout.cols.fast, &block, &share);
}

// [B02; B12] = [B02; 0] - [X01; X11] T12
static void take_rows(Sweep *sweep, Range step)
{
    Matrix t12 = panel_block(sweep, ROW_PANEL, &sweep->target, step);
    fetch_share(sweep, ROW_PANEL, &sweep->target, step);
    zero_block(sweep, &t12);
}

void invert_triangle(Executor *executor, const Matrix *a)
{
    Scratch before = executor->scratch;
    Matrix initial = executor_keep(executor, a), x = borrow_cyclic(executor, a);
    Matrix identity =
        matrix_identity(a->view.type, matrix_rows(a), executor->world->rank, executor->world->size);
    sweep_run(executor, &x,
              (SweepRule){{{invert_columns, SPAN_THROUGH_STEP, SOLVED, .source = &x},
                           {take_rows, SPAN_AFTER_STEP, .source = &x}},
                          .extent = matrix_rows(a),
                          .alpha = -1,
                          .backward = a->triangle.side == LOWER});
    borrow_give_back(executor, &x, a);
    level3_verify_factors(executor, a, &initial, &identity);
    executor->scratch = before;
}

// With V = [U01; U11], the leading block becomes [A00 0; 0 0] + V V^H.
static void take_columns(Sweep *sweep, Range step)
{
    Matrix v = panel_block(sweep, COLUMN_PANEL, &sweep->target, step);
    fetch_expanded_share(sweep, COLUMN_PANEL, &sweep->target, step);
    zero_block(sweep, &v);
}

void square_triangle(Executor *executor, const Matrix *a)
{
    Scratch before = executor->scratch;
    Matrix upper = a->triangle.side == UPPER ? *a : matrix_transposed(a);
    Matrix initial = executor_keep(executor, &upper), u = borrow_cyclic(executor, &upper);
    Matrix adjoint = matrix_adjoint(&initial), result = matrix_as(&upper, FORM_HERMITIAN, UPPER);
    sweep_run(executor, &u,
              (SweepRule){{{take_columns, SPAN_THROUGH_STEP, .source = &u},
                           {mirror_share, .span = SPAN_THROUGH_STEP}},
                          matrix_rows(a),
                          .alpha = 1});
    borrow_give_back(executor, &u, &upper);
    executor_make_diagonal_real(executor, a);
    level3_verify_factors(executor, &initial, &adjoint, &result);
    executor->scratch = before;
}
