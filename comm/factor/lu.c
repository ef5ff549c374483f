#include "comm/factor/lu.h"

#include <string.h>

#include "comm/factor/swaps.h"
#include "comm/factor/sweep.h"
#include "comm/factor/triangular.h"
#include "comm/ranks/failure.h"
#include "comm/summa/level3.h"
#include "kernels/factor/columns.h"

// A rank's best pivot, with the whole of its row in the panel.
typedef struct {
    Largest pivot; // by its global row
    char row[];
} Nominee;

typedef struct {
    Sweep *sweep;
    Range step;
    int64_t *pivots, info, depth;
    Nominee *best, *other;
    Requests requests;
    char *for_swaps;
} Lu;

static bool beats(Largest first, Largest second)
{
    return first.size != second.size ? first.size > second.size : first.row < second.row;
}

// Each round doubles the ranks that a nominee has been compared among.
static void elect(Lu *lu, int64_t bytes)
{
    const World *world = lu->sweep->executor->world;
    for (int distance = 1; distance < world->size; distance *= 2) {
        int pending = 0;
        requests_receive(&lu->requests, lu->other, bytes,
                         (world->rank + world->size - distance) % world->size, COLUMN_TAG,
                         &pending);
        requests_send(&lu->requests, lu->best, bytes, (world->rank + distance) % world->size,
                      COLUMN_TAG, &pending);
        while (pending > 0)
            requests_await(&lu->requests);
        if (beats(lu->other->pivot, lu->best->pivot))
            memcpy(lu->best, lu->other, (size_t)bytes);
    }
}

// The diagonal block, and below it this rank's share.
static View local_panel(const Sweep *sweep)
{
    View panel = sweep->diagonal.view;
    panel.rows += sweep->shares[COLUMN_PANEL].view.rows;
    return panel;
}

static void copy_row(View to, int64_t to_row, View from, int64_t from_row)
{
    int64_t size = ELEMENTS[to.type].size;
    char *target = view_at(to, to_row, 0);
    const char *source = view_at(from, from_row, 0);
    for (int64_t col = 0; col < to.cols;
         col++, target += to.col_stride * size, source += from.col_stride * size) {
        if (size == sizeof(double))
            memcpy(target, source, sizeof(double));
        else
            memcpy(target, source, (size_t)size);
    }
}

// Every rank holds the diagonal block, but only the first nominates its rows, since copies that
// were updated by different kernels can differ.
static void choose_pivot(void *data, int64_t col)
{
    Lu *lu = data;
    View panel = local_panel(lu->sweep),
         nominated = view_dense(lu->best->row, panel.type, 1, panel.cols);
    Axis share = lu->sweep->shares[COLUMN_PANEL].part.rows;
    int64_t depth = panel.cols, first = lu->sweep->executor->world->rank == 0 ? col : depth;
    Largest mine = column_largest(view_block(panel, first, col, panel.rows, 1));
    int64_t local = first + mine.row;
    lu->best->pivot =
        (Largest){mine.size, local < depth ? lu->step.first + local
                                           : lu->step.end + axis_global(share, local - depth)};
    if (mine.size >= 0)
        copy_row(nominated, 0, panel, local);
    elect(lu, (int64_t)sizeof(Nominee) + view_bytes(nominated));
    int64_t row = lu->pivots[lu->step.first + col] = lu->best->pivot.row,
            below = row - lu->step.end;
    if (below < 0)
        copy_row(panel, row - lu->step.first, panel, col);
    else if (axis_owner(share, below) == share.me)
        copy_row(panel, depth + axis_count_below(share, below), panel, col);
    copy_row(panel, col, nominated, 0);
    if (lu->best->pivot.size == 0 && lu->info == 0)
        lu->info = lu->step.first + col + 1;
}

// P [A11; A21] = [L11; L21] U11
static bool factor_columns(Sweep *sweep, Range step)
{
    Lu *lu = sweep->panel.data;
    lu->sweep = sweep;
    lu->step = step;
    lu->depth = sweep->depth;
    sweep_fetch_diagonal(sweep, &sweep->target, step);
    sweep_fetch_share(sweep, COLUMN_PANEL, &sweep->target, step);
    decompose_lu(&sweep->tools, local_panel(sweep), choose_pivot, lu);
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
    if (executor->stage == RUNNING)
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
    int64_t nominee_bytes =
        (int64_t)sizeof(Nominee) + sweep_most_depth(executor) * ELEMENTS[a->view.type].size;
    Lu lu = {.pivots = pivots};
    lu.best = executor_bytes(executor, nominee_bytes);
    lu.other = executor_bytes(executor, nominee_bytes);
    requests_arrange(&lu.requests, executor->world->comm, 2, &executor->scratch.arena);
    lu.for_swaps = executor_bytes(executor, swaps_workspace_bytes(&target));
    sweep_run(executor, &target,
              (PanelStep){factor_columns, solve_rows, .factors = true, .swaps = true, .data = &lu});
    // The columns of L get all of their later swaps at once, while each is in cache.
    int64_t k = min64(matrix_rows(a), matrix_cols(a));
    for (int64_t first = 0; lu.depth > 0 && first + lu.depth < k; first += lu.depth)
        swap_columns(executor, &lu, &target, (Range){first, first + lu.depth},
                     (Range){first + lu.depth, k});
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
