#include "comm/factor/fetch.h"

void sweep_move(Sweep *sweep, const GridDim *dim, const Matrix *to, const Matrix *from)
{
    Mover mover = executor_mover(sweep->executor, sweep->for_moving);
    if (dim)
        mover.line = grid_line_along(*dim, sweep->executor->world->rank);
    redistribute(&mover, to, 0, 1, from);
}

// The root's copy of the diagonal block, as a matrix that no other rank has any of.
static Matrix diagonal_on_root(const Sweep *sweep)
{
    const World *world = sweep->executor->world;
    View view = sweep->diagonal.view;
    return matrix_in(view,
                     layout_on_one_rank(view.rows, view.cols,
                                        line_rank(sweep->makers.line, sweep->root), world->size),
                     world->rank);
}

void fetch_diagonal(Sweep *sweep, const Matrix *matrix, Range step)
{
    const World *world = sweep->executor->world;
    Courier courier = executor_courier(sweep->executor);
    Matrix block = matrix_block(matrix, world->rank, step, step);
    // Among a few ranks, it is quicker that each owner sends to all.
    if (world->size <= 4 && world->nodes.count == 1 && sweep_all_are_makers(sweep)) {
        sweep_move(sweep, NULL, &sweep->diagonal, &block);
        return;
    }
    Matrix on_root = diagonal_on_root(sweep);
    View view = sweep->diagonal.view;
    sweep_move(sweep, NULL, &on_root, &block);
    if (sweep_is_maker(sweep))
        courier_broadcast(&courier, &sweep->makers, sweep->root, view.data,
                          view.col_stride * view.cols * ELEMENTS[view.type].size);
}

void store_diagonal(Sweep *sweep, Range step)
{
    Matrix block = matrix_block(&sweep->target, sweep->executor->world->rank, step, step);
    Matrix on_root = diagonal_on_root(sweep);
    if (sweep_all_are_makers(sweep))
        sweep_move(sweep, &NO_DIM, &block, &sweep->diagonal);
    else
        sweep_move(sweep, NULL, &block, &on_root);
}

Matrix panel_block(const Sweep *sweep, PanelKind kind, const Matrix *matrix, Range step)
{
    Matrix turned = kind == ROW_PANEL ? matrix_transposed(matrix) : *matrix;
    return matrix_block(&turned, sweep->executor->world->rank, sweep_span(sweep, kind, step), step);
}

void fetch_share(Sweep *sweep, PanelKind kind, const Matrix *matrix, Range step)
{
    Matrix block = panel_block(sweep, kind, matrix, step);
    sweep_move(sweep, matrix == &sweep->target ? &block.layout.cols.fast : NULL,
               &sweep->shares[kind], &block);
}

void fetch_expanded_share(Sweep *sweep, PanelKind kind, const Matrix *matrix, Range step)
{
    Matrix block = panel_block(sweep, kind, matrix, step);
    const Matrix *share = &sweep->shares[kind];
    fetch_share(sweep, kind, matrix, step);
    mask_scale(&(Mask){triangle_complement(matrix_stored(&block)), share->part}, share->view, 0, 1);
    if (block.form == FORM_UNIT)
        mask_set_diagonal(&(Mask){block.triangle, share->part}, share->view, false, 1);
}

void sweep_sum(Sweep *sweep, GridDim dim, const Matrix *to, const Matrix *from)
{
    Mover mover = executor_mover(sweep->executor, sweep->for_moving);
    mover.line = grid_line_along(dim, sweep->executor->world->rank);
    mover.sums = true;
    redistribute(&mover, to, 1, 1, from);
}

void mirror_share(Sweep *sweep, Range step)
{
    Matrix conjugate = sweep->shares[COLUMN_PANEL];
    (void)step;
    conjugate.view = view_transpose(view_adjoint(conjugate.view));
    sweep_move(sweep, NULL, &sweep->shares[ROW_PANEL], &conjugate);
}
