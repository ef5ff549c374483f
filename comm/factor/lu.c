#include "comm/factor/lu.h"

#include <string.h>

#include "comm/factor/borrow.h"
#include "comm/factor/fetch.h"
#include "comm/factor/pivoting.h"
#include "comm/factor/swaps.h"
#include "comm/factor/triangular.h"
#include "comm/summa/level3.h"

typedef struct {
    int64_t *pivots, info;
    Pivoting pivoting;
    char *for_swaps;
} Lu;

// P [A11; A21] = [L11; L21] U11
static void factor_columns(Sweep *sweep, Range step)
{
    Lu *lu = sweep->rule.data;
    const Matrix *share = &sweep->shares[COLUMN_PANEL];
    View panel = sweep->above_share;
    panel.rows += share->view.rows;
    fetch_diagonal(sweep, &sweep->target, step);
    fetch_share(sweep, COLUMN_PANEL, &sweep->target, step);
    if (!sweep_is_maker(sweep))
        return;
    view_copy_parallel(sweep->above_share, sweep->diagonal.view, sweep->executor->threads);
    pivoting_begin(&lu->pivoting, executor_courier(sweep->executor), &sweep->makers, panel,
                   share->part.rows, step, sweep->pivots);
    decompose_lu(&sweep->tools, panel, pivoting_choose, &lu->pivoting);
    view_copy_parallel(sweep->diagonal.view, sweep->above_share, sweep->executor->threads);
}

static void keep_diagonal(Sweep *sweep, Range step)
{
    Lu *lu = sweep->rule.data;
    Matrix block = matrix_block(&sweep->target, sweep->executor->world->rank, step, step);
    sweep_await_pivots(sweep);
    memcpy(lu->pivots + step.first, sweep->pivots, (size_t)range_length(step) * sizeof(int64_t));
    for (int64_t col = 0; col < range_length(step) && lu->info == 0; col++)
        lu->info = view_entry(sweep->diagonal.view, col, col) == 0 ? step.first + col + 1 : 0;
    sweep_move(sweep, &NO_DIM, &block, &sweep->diagonal);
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
    keep_diagonal(sweep, step);
    swap_columns(sweep->executor, sweep->rule.data, &sweep->target,
                 sweep_span(sweep, ROW_PANEL, step), step);
    // The sweep counts all of this function as making a panel.
    account->panel_seconds -= account->swap_seconds - swapping;
    fetch_share(sweep, ROW_PANEL, &sweep->target, step);
    solve_from_right(sweep->tools.product, sweep->shares[ROW_PANEL].view,
                     view_transpose(sweep->diagonal.view), UPPER, true, sweep->tools.for_solving);
}

static void permute(Executor *executor, const Matrix *matrix, Swaps swaps)
{
    Scratch before = executor->scratch;
    Matrix borrowed = borrow_cyclic(executor, matrix);
    char *workspace = executor_bytes(executor, swaps_workspace_bytes(executor, &borrowed));
    swaps_apply(executor, &borrowed, swaps, workspace);
    borrow_give_back(executor, &borrowed, matrix);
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
    Matrix initial = executor_keep(executor, a), target = borrow_for_pivoting(executor, a);
    Lu lu = {.pivots = pivots, .pivoting.nominee = executor_bytes(executor, NOTICE_BYTES)};
    Arena sizes = {0};
    consensus_arrange(&lu.pivoting.consensus, executor->world, &sizes);
    consensus_arrange(&lu.pivoting.consensus, executor->world,
                      &(Arena){executor_bytes(executor, sizes.used), 0});
    lu.for_swaps = executor_bytes(executor, swaps_workspace_bytes(executor, &target));
    int64_t k = min64(matrix_rows(a), matrix_cols(a));
    int64_t step = sweep_run(
        executor, &target,
        (SweepRule){
            {{factor_columns, SPAN_AFTER_STEP, PIVOTED, &target, .is_stored = true},
             {solve_rows, SPAN_AFTER_STEP, SOLVED, &target, .is_stored = true, .waits = true}},
            .extent = k,
            .alpha = -1,
            .data = &lu});
    // The columns of L get all of their later swaps at once, while each is in cache.
    for (int64_t first = 0; step > 0 && first + step < k; first += step)
        swap_columns(executor, &lu, &target, (Range){first, first + step},
                     (Range){first + step, k});
    borrow_give_back(executor, &target, a);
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
    solve_with_factor(executor, &first, b);
    solve_with_factor(executor, &second, b);
    if (transposed)
        permute(executor, b, swaps);
}
