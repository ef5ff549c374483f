#include "comm/factor/pivoting.h"

#include <string.h>

void pivoting_begin(Pivoting *pivoting, Courier courier, const Groups *ranks, View panel,
                    Axis below, Range step, int64_t *pivots)
{
    consensus_begin(&pivoting->consensus, courier, ranks);
    pivoting->panel = panel;
    pivoting->below = below;
    pivoting->step = step;
    pivoting->pivots = pivots;
}

static void keep_better(void *total, const void *item, int64_t bytes)
{
    Largest best = ((const Nominee *)total)->pivot, other = ((const Nominee *)item)->pivot;
    if (other.size != best.size ? other.size > best.size : other.row < best.row)
        memcpy(total, item, (size_t)bytes);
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
        else if (size == sizeof(float))
            memcpy(target, source, sizeof(float));
        else
            memcpy(target, source, sizeof(Scalar));
    }
}

// Only the first rank nominates rows of the diagonal block, since copies that were updated by
// different kernels can differ.
void pivoting_choose(void *pivoting, int64_t col)
{
    Pivoting *job = pivoting;
    Nominee *best = job->nominee;
    View panel = job->panel, nominated = view_dense(best->row, panel.type, 1, panel.cols);
    int64_t depth = panel.cols, first = job->consensus.groups->line.me == 0 ? col : depth;
    Largest mine = column_largest(view_block(panel, first, col, panel.rows, 1));
    int64_t local = first + mine.row;
    best->pivot = (Largest){mine.size,
                            local < depth ? job->step.first + local
                                          : job->step.end + axis_global(job->below, local - depth)};
    if (mine.size >= 0)
        copy_row(nominated, 0, panel, local);
    consensus_reach(&job->consensus, best, (int64_t)sizeof(Nominee) + view_bytes(nominated),
                    keep_better);
    int64_t row = job->pivots[col] = best->pivot.row, below = row - job->step.end;
    if (below < 0 && row != job->step.first + col)
        copy_row(panel, row - job->step.first, panel, col);
    else if (axis_owner(job->below, below) == job->below.me)
        copy_row(panel, depth + axis_count_below(job->below, below), panel, col);
    copy_row(panel, col, nominated, 0);
}
