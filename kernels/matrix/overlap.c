#include "kernels/matrix/overlap.h"

#include <string.h>

#include "kernels/matrix/integers.h"

// The axis's first run of global indices from `from` on. It is empty when there is none.
static Range run_from(Axis axis, int64_t from)
{
    int64_t local = axis_count_below(axis, from), count = axis_count(axis);
    if (local == count)
        return (Range){INT64_MAX, INT64_MAX};
    int64_t first = axis_global(axis, local);
    return (Range){first, first + axis_run(axis, local, count)};
}

static Range common_run(Axis first, Axis second, int64_t from)
{
    for (;;) {
        Range one = run_from(first, from);
        if (one.first == INT64_MAX)
            return one;
        Range other = run_from(second, one.first);
        if (other.first < one.end || other.first == INT64_MAX)
            return (Range){other.first,
                           other.first == INT64_MAX ? INT64_MAX : min64(one.end, other.end)};
        from = other.first;
    }
}

static int64_t common_count(Axis first, Axis second)
{
    int64_t count = 0;
    for (Range run = common_run(first, second, 0); run.first < run.end;
         run = common_run(first, second, run.end))
        count += run.end - run.first;
    return count;
}

int64_t overlap_runs_bytes(Part mine)
{
    return min64(axis_count(mine.rows), OVERLAP_BAND) * (int64_t)sizeof(RowRun);
}

static void enter_columns(Overlap *overlap, int64_t from)
{
    overlap->cols = common_run(overlap->mine.cols, overlap->theirs.cols, from);
    if (overlap->cols.first < overlap->cols.end)
        overlap->col = axis_count_below(overlap->mine.cols, overlap->cols.first);
}

// A band ends after OVERLAP_BAND runs, which both sides count alike.
static void enter_band(Overlap *overlap)
{
    Axis mine = overlap->mine.rows, theirs = overlap->theirs.rows;
    overlap->run_count = 0;
    for (Range run; overlap->run_count < OVERLAP_BAND &&
                    (run = common_run(mine, theirs, overlap->band_end)).first != INT64_MAX;
         overlap->band_end = run.end)
        overlap->runs[overlap->run_count++] =
            (RowRun){axis_count_below(mine, run.first), axis_count_below(theirs, run.first),
                     run.end - run.first};
    enter_columns(overlap, 0);
}

Overlap overlap_begin(Part mine, Part theirs, RowRun *runs)
{
    Overlap overlap = {.mine = mine, .theirs = theirs, .runs = runs};
    int64_t cols = common_count(mine.cols, theirs.cols);
    overlap.left = cols > 0 ? cols * common_count(mine.rows, theirs.rows) : 0;
    if (overlap.left > 0)
        enter_band(&overlap);
    return overlap;
}

static void next_column(Overlap *overlap)
{
    overlap->run = 0;
    overlap->col++;
    if (++overlap->cols.first == overlap->cols.end)
        enter_columns(overlap, overlap->cols.end);
    if (overlap->cols.first == INT64_MAX)
        enter_band(overlap);
}

SPECIALISED void move_run(char *to, double keep, const char *from, int64_t count, ElementType type)
{
    int64_t bytes = count * ELEMENTS[type].size;
    // An element-cyclic layout copies one element at a time, where a call would dominate.
    if (keep == 0 && bytes == sizeof(double))
        memcpy(to, from, sizeof(double));
    else if (keep == 0)
        memcpy(to, from, (size_t)bytes);
    else
        view_accumulate(view_dense(to, type, count, 1), keep, 1,
                        view_dense((char *)from, type, count, 1));
}

SPECIALISED void advance(Overlap *overlap, View mine, double keep, char *dense, int64_t count,
                         bool collects)
{
    overlap->left -= count;
    while (count > 0) {
        RowRun run = overlap->runs[overlap->run];
        int64_t length = min64(count, run.length - overlap->done_in_run);
        char *place = view_at(mine, run.mine + overlap->done_in_run, overlap->col);
        move_run(collects ? dense : place, keep, collects ? place : dense, length, mine.type);
        dense += length * ELEMENTS[mine.type].size;
        count -= length;
        if ((overlap->done_in_run += length) < run.length)
            return;
        overlap->done_in_run = 0;
        if (++overlap->run == overlap->run_count)
            next_column(overlap);
    }
}

void overlap_collect(Overlap *overlap, View mine, char *dense, int64_t count)
{
    advance(overlap, mine, 0, dense, count, true);
}

void overlap_place(Overlap *overlap, View mine, double keep, const char *dense, int64_t count)
{
    advance(overlap, mine, keep, (char *)dense, count, false);
}

void overlap_copy(Overlap *overlap, View mine, double keep, View theirs)
{
    for (; overlap->left > 0; next_column(overlap)) {
        int64_t their_col = axis_count_below(overlap->theirs.cols, overlap->cols.first);
        for (const RowRun *run = overlap->runs; run < overlap->runs + overlap->run_count; run++) {
            move_run(view_at(mine, run->mine, overlap->col), keep,
                     view_at(theirs, run->theirs, their_col), run->length, mine.type);
            overlap->left -= run->length;
        }
    }
}
