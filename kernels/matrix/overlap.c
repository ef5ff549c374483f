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

int64_t overlap_runs_bytes(int64_t rows)
{
    return min64(rows, OVERLAP_RUNS) * (int64_t)sizeof(RowRun);
}

static int64_t overlap_count(Part mine, Part theirs, Triangle triangle)
{
    int64_t cols = common_count(mine.cols, theirs.cols);
    if (cols == 0)
        return 0;
    return triangle.side == WHOLE ? cols * common_count(mine.rows, theirs.rows)
                                  : count_in_triangle(mine, theirs, triangle);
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
    overlap.left = overlap_count(mine, theirs, selection.triangle);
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

typedef enum { COLLECTS, PLACES, SKIPS } Action;

// The other end is a message, or else the source itself.
typedef struct {
    View mine;
    const Update *update;
    char *dense;
    View theirs;
} Ends;

SPECIALISED void copy_run(char *to, const char *from, int64_t bytes)
{
    // An element-cyclic layout copies one element at a time, where a call would dominate.
    if (bytes == sizeof(double))
        memcpy(to, from, sizeof(double));
    else
        memcpy(to, from, (size_t)bytes);
}

SPECIALISED bool only_copies(const Ends *ends, Action action)
{
    return action == COLLECTS || (ends->mine.row_stride == 1 && update_only_copies(ends->update));
}

// Moves all of the band's rows in the next columns.
SPECIALISED void move_columns(Overlap *overlap, const Ends *ends, int64_t cols, Action action)
{
    const RowRun *runs = overlap->runs, *end = runs + overlap->run_count;
    int64_t size = ELEMENTS[ends->mine.type].size, row = 0;
    View dense = view_dense(ends->dense, ends->mine.type, overlap->band_rows, cols);
    for (int64_t col = 0; action != SKIPS && only_copies(ends, action) && col < cols; col++) {
        char *mine = view_at(ends->mine, 0, overlap->col + col);
        char *theirs = ends->dense ? view_at(dense, 0, col)
                                   : view_at(ends->theirs, 0, overlap->their_col + col);
        row = 0;
        for (const RowRun *run = runs; run < end; row += run++->length) {
            char *here = mine + run->mine * size,
                 *there = theirs + (ends->dense ? row : run->theirs) * size;
            copy_run(action == COLLECTS ? there : here, action == COLLECTS ? here : there,
                     run->length * size);
        }
    }
    for (const RowRun *run = runs; action == PLACES && !only_copies(ends, action) && run < end;
         row += run++->length)
        view_update(view_block(ends->mine, run->mine, overlap->col, run->length, cols),
                    ends->update,
                    ends->dense ? view_block(dense, row, 0, run->length, cols)
                                : view_block(ends->theirs, run->theirs, overlap->their_col,
                                             run->length, cols));
    pass_columns(overlap, cols);
}

// Moves what is left of the current run, but at most `count` entries, and returns how many.
SPECIALISED int64_t move_run(Overlap *overlap, const Ends *ends, int64_t count, Action action)
{
    const RowRun *run = &overlap->runs[overlap->run];
    View mine = ends->mine;
    Range inside = triangle_rows(overlap->selection.triangle, overlap->cols.first);
    int64_t first = max64(overlap->done_in_run, inside.first - run->global);
    int64_t end = min64(run->length, inside.end - run->global);
    int64_t length = clamp64(end - first, 0, count), bytes = length * ELEMENTS[mine.type].size;
    if (length > 0 && action != SKIPS) {
        char *here = view_at(mine, run->mine + first, overlap->col);
        char *there = ends->dense ? ends->dense
                                  : view_at(ends->theirs, run->theirs + first, overlap->their_col);
        if (only_copies(ends, action))
            copy_run(action == COLLECTS ? there : here, action == COLLECTS ? here : there, bytes);
        else
            view_update(view_block(mine, run->mine + first, overlap->col, length, 1), ends->update,
                        view_dense(there, mine.type, length, 1));
    }
    overlap->done_in_run = first + length < end ? first + length : 0;
    if (overlap->done_in_run == 0 && ++overlap->run == overlap->run_count)
        pass_columns(overlap, 1);
    return length;
}

SPECIALISED void advance(Overlap *overlap, Ends ends, int64_t count, Action action)
{
    overlap->left -= count;
    for (int64_t moved; count > 0; count -= moved) {
        int64_t cols = 0;
        if (overlap->run + overlap->done_in_run == 0 && overlap->band_rows > 0)
            cols = min64(count / overlap->band_rows, full_columns(overlap));
        moved = cols > 0 ? cols * overlap->band_rows : move_run(overlap, &ends, count, action);
        if (cols > 0)
            move_columns(overlap, &ends, cols, action);
        if (ends.dense)
            ends.dense += moved * ELEMENTS[ends.mine.type].size;
    }
}

static void advance_as(Overlap *overlap, const Ends *ends, int64_t count, Action action)
{
    if (action == COLLECTS)
        advance(overlap, *ends, count, COLLECTS);
    else if (action == PLACES)
        advance(overlap, *ends, count, PLACES);
    else
        advance(overlap, *ends, count, SKIPS);
}

typedef struct {
    const Overlap *overlap;
    Ends ends;
    int64_t count;
    Action action;
} Stretch;

// Each thread walks to its own share of the entries, on a copy of the position.
static void advance_share(void *context, int thread, int threads)
{
    const Stretch *job = context;
    RowRun runs[OVERLAP_RUNS];
    Overlap overlap = *job->overlap;
    Ends ends = job->ends;
    Range share = range_share(job->count, 1, threads, thread);
    overlap.runs = memcpy(runs, overlap.runs, (size_t)overlap.run_count * sizeof *runs);
    advance_as(&overlap, &ends, share.first, SKIPS);
    if (ends.dense)
        ends.dense += share.first * ELEMENTS[ends.mine.type].size;
    advance_as(&overlap, &ends, range_length(share), job->action);
}

static void advance_in_team(Overlap *overlap, Ends ends, int64_t count, Action action, int threads)
{
    threads = team_size_for(count * ELEMENTS[ends.mine.type].size, threads);
    if (threads > 1)
        team_run("copy", threads, advance_share, &(Stretch){overlap, ends, count, action});
    advance_as(overlap, &ends, count, threads > 1 ? SKIPS : action);
}

void overlap_collect(Overlap *overlap, View mine, char *dense, int64_t count, int threads)
{
    advance_in_team(overlap, (Ends){mine, .dense = dense}, count, COLLECTS, threads);
}

void overlap_place(Overlap *overlap, View mine, const Update *update, const char *dense,
                   int64_t count, int threads)
{
    advance_in_team(overlap, (Ends){mine, update, .dense = (char *)dense}, count, PLACES, threads);
}

typedef struct {
    Part to_part, from_part;
    Ends ends;
    Selection selection;
} Copy;

static void copy_share(void *context, int thread, int threads)
{
    const Copy *job = context;
    RowRun runs[OVERLAP_RUNS];
    Part part = job->to_part;
    Ends ends = job->ends;
    Range share = range_share(ends.mine.cols, 1, threads, thread);
    part.cols = axis_window(
        part.cols, (Range){axis_global(part.cols, share.first), axis_global(part.cols, share.end)});
    ends.mine = view_block(ends.mine, 0, share.first, ends.mine.rows, range_length(share));
    Overlap overlap = overlap_begin(part, job->from_part, job->selection, runs);
    if (overlap.run_count > 0)
        advance_as(&overlap, &ends, overlap.left, PLACES);
}

void overlap_copy(Part to_part, View to, const Update *update, Part from_part, View from,
                  Selection selection, int threads)
{
    int64_t bytes = min64(view_bytes(to), view_bytes(from));
    if (bytes > 0)
        team_run("copy", team_size_for(bytes, threads), copy_share,
                 &(Copy){to_part, from_part, {to, update, .theirs = from}, selection});
}
