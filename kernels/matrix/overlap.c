#include "kernels/matrix/overlap.h"

#include <string.h>

#include "kernels/matrix/integers.h"
#include "kernels/matrix/team.h"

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

// Goes down the rows once, since a triangle's edge only moves down from column to column.
static int64_t count_in_triangle(Part mine, Part theirs, Triangle triangle)
{
    int64_t count = 0, rows = common_count(mine.rows, theirs.rows), passed = 0;
    Range run = common_run(mine.rows, theirs.rows, 0);
    for (Range cols = common_run(mine.cols, theirs.cols, 0); cols.first < cols.end;
         cols = common_run(mine.cols, theirs.cols, cols.end))
        for (int64_t col = cols.first; col < cols.end; col++) {
            Range inside = triangle_rows(triangle, col);
            int64_t edge = triangle.side == LOWER ? inside.first : inside.end;
            for (; run.end <= edge; run = common_run(mine.rows, theirs.rows, run.end))
                passed += run.end - run.first;
            int64_t above = passed + (edge > run.first ? edge - run.first : 0);
            count += triangle.side == LOWER ? rows - above : above;
        }
    return count;
}

int64_t overlap_runs_bytes(Part mine)
{
    return min64(axis_count(mine.rows), OVERLAP_RUNS) * (int64_t)sizeof(RowRun);
}

static void enter_columns(Overlap *overlap, int64_t from)
{
    overlap->cols = common_run(overlap->mine.cols, overlap->theirs.cols, from);
    if (overlap->cols.first == overlap->cols.end)
        return;
    overlap->col = axis_count_below(overlap->mine.cols, overlap->cols.first);
    overlap->their_col = axis_count_below(overlap->theirs.cols, overlap->cols.first);
}

// A band that is transposed is short, so that a message holds many of its columns. Without a
// triangle, runs that follow each other in both parts are joined.
static void enter_band(Overlap *overlap)
{
    enum { TRANSPOSED_ROWS = 128 };
    Axis mine = overlap->mine.rows, theirs = overlap->theirs.rows;
    int64_t most_rows = overlap->selection.transposes ? TRANSPOSED_ROWS : INT64_MAX;
    overlap->run_count = 0;
    overlap->band_rows = 0;
    for (Range run; overlap->run_count < OVERLAP_RUNS && overlap->band_rows < most_rows &&
                    (run = common_run(mine, theirs, overlap->band_end)).first != INT64_MAX;) {
        RowRun *next = overlap->runs + overlap->run_count,
               added = {run.first, axis_count_below(mine, run.first),
                        axis_count_below(theirs, run.first),
                        min64(run.end - run.first, most_rows - overlap->band_rows)};
        if (overlap->run_count > 0 && overlap->selection.triangle.side == WHOLE &&
            next[-1].mine + next[-1].length == added.mine &&
            next[-1].theirs + next[-1].length == added.theirs)
            next[-1].length += added.length;
        else
            overlap->runs[overlap->run_count++] = added;
        overlap->band_rows += added.length;
        overlap->band_end = run.first + added.length;
    }
    enter_columns(overlap, 0);
}

Overlap overlap_begin(Part mine, Part theirs, Selection selection, RowRun *runs)
{
    Overlap overlap = {.mine = mine, .theirs = theirs, .selection = selection, .runs = runs};
    int64_t cols = common_count(mine.cols, theirs.cols);
    if (cols > 0)
        overlap.left = selection.triangle.side == WHOLE
                           ? cols * common_count(mine.rows, theirs.rows)
                           : count_in_triangle(mine, theirs, selection.triangle);
    if (overlap.left > 0)
        enter_band(&overlap);
    return overlap;
}

static void pass_columns(Overlap *overlap, int64_t count)
{
    overlap->run = 0;
    overlap->col += count;
    overlap->their_col += count;
    if ((overlap->cols.first += count) == overlap->cols.end)
        enter_columns(overlap, overlap->cols.end);
    if (overlap->cols.first == INT64_MAX)
        enter_band(overlap);
}

// How many columns, from the current one, have all of the band's rows in the triangle.
static int64_t full_columns(const Overlap *overlap)
{
    Triangle across = triangle_transposed(overlap->selection.triangle);
    Range full = triangle_rows(across, across.side == UPPER ? overlap->runs[0].global
                                                            : overlap->band_end - 1);
    return full.first > overlap->cols.first
               ? 0
               : min64(full.end, overlap->cols.end) - overlap->cols.first;
}

// The other end of a move: a message, or else the source itself.
typedef struct {
    char *dense;
    View theirs;
} Other;

static void transpose_columns(Overlap *overlap, View mine, const Update *update, Other other,
                              int64_t cols)
{
    View dense = view_dense(other.dense, mine.type, overlap->band_rows, cols);
    int64_t row = 0;
    for (const RowRun *run = overlap->runs; run < overlap->runs + overlap->run_count;
         row += run++->length)
        view_update(view_block(mine, run->mine, overlap->col, run->length, cols), update,
                    other.dense ? view_block(dense, row, 0, run->length, cols)
                                : view_block(other.theirs, run->theirs, overlap->their_col,
                                             run->length, cols));
    pass_columns(overlap, cols);
}

SPECIALISED void copy_run(char *to, const char *from, int64_t bytes)
{
    // An element-cyclic layout copies one element at a time, where a call would dominate.
    if (bytes == sizeof(double))
        memcpy(to, from, sizeof(double));
    else
        memcpy(to, from, (size_t)bytes);
}

// Moves what is left of the current run, but at most `count` entries, and returns how many.
SPECIALISED int64_t move_run(Overlap *overlap, View mine, const Update *update, Other other,
                             int64_t count, bool collects)
{
    const RowRun *run = &overlap->runs[overlap->run];
    Range inside = triangle_rows(overlap->selection.triangle, overlap->cols.first);
    int64_t first = max64(overlap->done_in_run, inside.first - run->global);
    int64_t end = min64(run->length, inside.end - run->global);
    int64_t length = clamp64(end - first, 0, count), bytes = length * ELEMENTS[mine.type].size;
    if (length > 0) {
        char *place = view_at(mine, run->mine + first, overlap->col);
        char *there = other.dense ? other.dense
                                  : view_at(other.theirs, run->theirs + first, overlap->their_col);
        if (collects)
            copy_run(there, place, bytes);
        else if (mine.row_stride == 1 && update_only_copies(update))
            copy_run(place, there, bytes);
        else
            view_update(view_block(mine, run->mine + first, overlap->col, length, 1), update,
                        view_dense(there, mine.type, length, 1));
    }
    overlap->done_in_run = first + length < end ? first + length : 0;
    if (overlap->done_in_run == 0 && ++overlap->run == overlap->run_count)
        pass_columns(overlap, 1);
    return length;
}

SPECIALISED void advance(Overlap *overlap, View mine, const Update *update, Other other,
                         int64_t count, bool collects)
{
    overlap->left -= count;
    for (int64_t moved; count > 0; count -= moved) {
        int64_t cols = 0;
        if (!collects && overlap->selection.transposes && overlap->run + overlap->done_in_run == 0)
            cols = min64(count / overlap->band_rows, full_columns(overlap));
        moved = cols > 0 ? cols * overlap->band_rows
                         : move_run(overlap, mine, update, other, count, collects);
        if (cols > 0)
            transpose_columns(overlap, mine, update, other, cols);
        if (other.dense)
            other.dense += moved * ELEMENTS[mine.type].size;
    }
}

void overlap_collect(Overlap *overlap, View mine, char *dense, int64_t count)
{
    advance(overlap, mine, NULL, (Other){.dense = dense}, count, true);
}

void overlap_place(Overlap *overlap, View mine, const Update *update, const char *dense,
                   int64_t count)
{
    advance(overlap, mine, update, (Other){.dense = (char *)dense}, count, false);
}

typedef struct {
    Part to_part, from_part;
    View to, from;
    const Update *update;
    Selection selection;
} Copy;

static void copy_share(void *context, int thread, int threads)
{
    const Copy *job = context;
    RowRun runs[OVERLAP_RUNS];
    Part part = job->to_part;
    int64_t first = split_start(job->to.cols, threads, thread);
    int64_t end = split_start(job->to.cols, threads, thread + 1);
    part.cols =
        axis_window(part.cols, (Range){axis_global(part.cols, first), axis_global(part.cols, end)});
    Overlap overlap = overlap_begin(part, job->from_part, job->selection, runs);
    advance(&overlap, view_block(job->to, 0, first, job->to.rows, end - first), job->update,
            (Other){.theirs = job->from}, overlap.left, false);
}

void overlap_copy(Part to_part, View to, const Update *update, Part from_part, View from,
                  Selection selection, int threads)
{
    int64_t bytes = min64(view_bytes(to), view_bytes(from));
    if (bytes > 0)
        team_run("copy", team_size_for(bytes, threads), copy_share,
                 &(Copy){to_part, from_part, to, from, update, selection});
}
