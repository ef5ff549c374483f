#include "comm/factor/lu.h"

#include "comm/factor/pivoting.h"
#include "comm/factor/swaps.h"
#include "comm/factor/sweep.h"
#include "comm/factor/triangular.h"
#include "comm/summa/level3.h"

typedef struct {
    int64_t *pivots, info;
    Pivoting pivoting;
    char *for_gathering, *for_swaps;
} Lu;

// The diagonal block, and below it a matrix's rows.
static View stacked(const Matrix *diagonal, const Matrix *below)
{
    View panel = diagonal->view;
    panel.rows += below->view.rows;
    return panel;
}

static void factor_among(Sweep *sweep, Line ranks, const Matrix *diagonal, const Matrix *below,
                         Range step)
{
    Lu *lu = sweep->panel.data;
    Pivoting *pivoting = &lu->pivoting;
    pivoting_begin(pivoting, ranks, stacked(diagonal, below), below->part.rows, step, lu->pivots);
    decompose_lu(&sweep->tools, pivoting->panel, pivoting_choose, pivoting);
}

// On slow links the messages for each column take longer than moving the panel, so one process
// column factors it, and then deals the shares out.
static bool gathers_panels(const Executor *executor, const Matrix *a)
{
    return executor->world->slow_links && a->layout.cols.fast.size > 1;
}

static void factor_in_one_process_column(Sweep *sweep, Range step)
{
    Lu *lu = sweep->panel.data;
    const Matrix *a = &sweep->target;
    int rank = sweep->executor->world->rank;
    int64_t depth = range_length(step);
    Matrix block = matrix_block(a, rank, (Range){step.end, matrix_rows(a)}, step);
    Distribution there =
        distribution_on_one(depth, axis_owner(a->part.cols, step.first), a->layout.cols.fast);
    View memory = view_padded(lu->for_gathering, a->view.type, depth + block.view.rows, depth);
    Matrix diagonal = matrix_in(memory, (Layout){distribution_replicated(depth), there}, rank);
    Matrix below = matrix_in(view_block(memory, depth, 0, memory.rows, depth),
                             (Layout){block.layout.rows, there}, rank);
    // The pivots travel as a row of 8-byte entries, which a move only copies.
    View pivots = view_dense(lu->pivots + step.first, FLOAT64, 1, depth);
    Matrix found = matrix_in(pivots, (Layout){distribution_replicated(1), there}, rank);
    Matrix known = matrix_in(
        pivots, (Layout){distribution_replicated(1), distribution_replicated(depth)}, rank);
    const GridDim *across = &a->layout.cols.fast;
    sweep_move(sweep, across, &below, &block);
    if (diagonal.view.cols > 0) {
        view_copy(diagonal.view, sweep->diagonal.view);
        factor_among(sweep, grid_line_along(a->layout.rows.fast, rank), &diagonal, &below, step);
    }
    sweep_move(sweep, across, &sweep->shares[COLUMN_PANEL], &below);
    sweep_move(sweep, across, &sweep->diagonal, &diagonal);
    // Where they were found, they are in place already.
    known.part.cols.extent *= diagonal.view.cols == 0;
    sweep_move(sweep, across, &known, &found);
}

// P [A11; A21] = [L11; L21] U11
static bool factor_columns(Sweep *sweep, Range step)
{
    Lu *lu = sweep->panel.data;
    sweep_fetch_diagonal(sweep, &sweep->target, step);
    if (gathers_panels(sweep->executor, &sweep->target)) {
        factor_in_one_process_column(sweep, step);
    } else {
        sweep_fetch_share(sweep, COLUMN_PANEL, &sweep->target, step);
        factor_among(sweep, sweep->executor->world->nodes.line, &sweep->diagonal,
                     &sweep->shares[COLUMN_PANEL], step);
    }
    for (int64_t col = 0; col < range_length(step) && lu->info == 0; col++)
        lu->info = view_entry(sweep->diagonal.view, col, col) == 0 ? step.first + col + 1 : 0;
    sweep_store_diagonal(sweep, step);
    return true;
}

static void swap_columns(Executor *executor, const Lu *lu, const Matrix *a, Range cols, Range rows)
{
    Matrix block = matrix_block(a, executor->world->rank, (Range){0, matrix_rows(a)}, cols);
    swaps_apply(executor, &block, (Swaps){lu->pivots, rows, false}, lu->for_swaps);
}

// U12 = inverse(L11) (P A)12
static void solve_rows(Sweep *sweep, Range step)
{
    Account *account = sweep->executor->account;
    double swapping = account->swap_seconds;
    swap_columns(sweep->executor, sweep->panel.data, &sweep->target, sweep_trailing(sweep, step),
                 step);
    // The sweep counts all of this function as making a panel.
    account->panel_seconds -= account->swap_seconds - swapping;
    sweep_fetch_share(sweep, ROW_PANEL, &sweep->target, step);
    solve_from_right(sweep->tools.product, sweep->shares[ROW_PANEL].view,
                     view_transpose(sweep->diagonal.view), UPPER, true, sweep->tools.for_solving);
}

static void permute(Executor *executor, const Matrix *matrix, Swaps swaps)
{
    Scratch before = executor->scratch;
    Matrix borrowed = sweep_borrow(executor, matrix);
    char *workspace = executor_bytes(executor, swaps_workspace_bytes(&borrowed));
    swaps_apply(executor, &borrowed, swaps, workspace);
    sweep_give_back(executor, &borrowed, matrix);
    executor->scratch = before;
}

static void verify_lu(Executor *executor, const Matrix *a, const int64_t *pivots,
                      const Matrix *initial)
{
    int rank = executor->world->rank;
    Range rows = {0, matrix_rows(a)}, cols = {0, matrix_cols(a)},
          k = {0, min64(rows.end, cols.end)};
    Matrix lower = matrix_as(a, FORM_UNIT, LOWER), upper = matrix_as(a, FORM_PLAIN, UPPER);
    Matrix l = matrix_block(&lower, rank, rows, k), u = matrix_block(&upper, rank, k, cols);
    permute(executor, initial, (Swaps){pivots, k, false});
    level3_verify_factors(executor, &l, &u, initial);
}

int64_t factor_lu(Executor *executor, const Matrix *a, int64_t *pivots)
{
    Scratch before = executor->scratch;
    Matrix initial = executor_keep(executor, a), target = sweep_borrow(executor, a);
    ElementType type = a->view.type;
    int64_t depth = sweep_most_depth(executor);
    Lu lu = {.pivots = pivots};
    Arena sizes = {0};
    pivoting_arrange(&lu.pivoting, executor->world->comm, depth * ELEMENTS[type].size, &sizes);
    pivoting_arrange(&lu.pivoting, executor->world->comm, depth * ELEMENTS[type].size,
                     &(Arena){executor_bytes(executor, sizes.used), 0});
    if (gathers_panels(executor, &target))
        lu.for_gathering =
            executor_bytes(executor, view_padded_rows(type, depth + axis_most(target.part.rows)) *
                                         depth * ELEMENTS[type].size);
    lu.for_swaps = executor_bytes(executor, swaps_workspace_bytes(&target));
    int64_t step = sweep_run(
        executor, &target,
        (PanelStep){factor_columns, solve_rows, .factors = true, .swaps = true, .data = &lu});
    // The columns of L get all of their later swaps at once, while each is in cache.
    int64_t k = min64(matrix_rows(a), matrix_cols(a));
    for (int64_t first = 0; step > 0 && first + step < k; first += step)
        swap_columns(executor, &lu, &target, (Range){first, first + step},
                     (Range){first + step, k});
    sweep_give_back(executor, &target, a);
    if (executor->verifies)
        verify_lu(executor, a, pivots, &initial);
    executor->scratch = before;
    return lu.info;
}

void solve_with_lu(Executor *executor, const Matrix *factors, const int64_t *pivots,
                   const Matrix *b)
{
    bool transposed = factors->transposed;
    Swaps swaps = {pivots, {0, matrix_rows(b)}, transposed};
    Matrix first = matrix_as(factors, transposed ? FORM_PLAIN : FORM_UNIT, LOWER);
    Matrix second = matrix_as(factors, transposed ? FORM_UNIT : FORM_PLAIN, UPPER);
    if (!transposed)
        permute(executor, b, swaps);
    solve_left(executor, 1, &first, b);
    solve_left(executor, 1, &second, b);
    if (transposed)
        permute(executor, b, swaps);
}
