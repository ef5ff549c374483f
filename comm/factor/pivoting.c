#include "comm/factor/pivoting.h"

#include <string.h>

#include "comm/ranks/failure.h"

void pivoting_arrange(Pivoting *pivoting, MPI_Comm comm, int64_t row_bytes, Arena *arena)
{
    for (int index = 0; index < PIVOTING_RADIX; index++)
        pivoting->nominees[index] = arena_take(arena, (int64_t)sizeof(Nominee) + row_bytes);
    requests_arrange(&pivoting->requests, comm, 2 * (int64_t)PIVOTING_RADIX, arena);
}

void pivoting_begin(Pivoting *pivoting, Line ranks, View panel, Axis below, Range step,
                    int64_t *pivots)
{
    pivoting->ranks = ranks;
    pivoting->panel = panel;
    pivoting->below = below;
    pivoting->step = step;
    pivoting->pivots = pivots;
}

static bool beats(Largest first, Largest second)
{
    return first.size != second.size ? first.size > second.size : first.row < second.row;
}

// After each round, a rank's nominee is the best of PIVOTING_RADIX times as many ranks as before.
static void elect(Pivoting *job, int64_t bytes)
{
    Line line = job->ranks;
    Nominee *best = job->nominees[0];
    for (int64_t span = 1; span < line.size; span *= PIVOTING_RADIX) {
        int pending = 0, count = (int)min64(PIVOTING_RADIX, ceil_div(line.size, span));
        for (int other = 1; other < count; other++) {
            int distance = (int)(other * span);
            requests_receive(&job->requests, job->nominees[other], bytes,
                             line_rank(line, (line.me + line.size - distance) % line.size),
                             COLUMN_TAG, &pending);
            requests_send(&job->requests, best, bytes,
                          line_rank(line, (line.me + distance) % line.size), COLUMN_TAG, &pending);
        }
        while (pending > 0)
            requests_await(&job->requests);
        for (int other = 1; other < count; other++)
            if (beats(job->nominees[other]->pivot, best->pivot))
                memcpy(best, job->nominees[other], (size_t)bytes);
    }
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
    Nominee *best = job->nominees[0];
    View panel = job->panel, nominated = view_dense(best->row, panel.type, 1, panel.cols);
    int64_t depth = panel.cols, first = job->ranks.me == 0 ? col : depth;
    Largest mine = column_largest(view_block(panel, first, col, panel.rows, 1));
    int64_t local = first + mine.row;
    best->pivot = (Largest){mine.size,
                            local < depth ? job->step.first + local
                                          : job->step.end + axis_global(job->below, local - depth)};
    if (mine.size >= 0)
        copy_row(nominated, 0, panel, local);
    elect(job, (int64_t)sizeof(Nominee) + view_bytes(nominated));
    int64_t row = job->pivots[job->step.first + col] = best->pivot.row, below = row - job->step.end;
    if (below < 0 && row != job->step.first + col)
        copy_row(panel, row - job->step.first, panel, col);
    else if (axis_owner(job->below, below) == job->below.me)
        copy_row(panel, depth + axis_count_below(job->below, below), panel, col);
    copy_row(panel, col, nominated, 0);
}
