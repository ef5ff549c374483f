#include "kernels/matrix/view_sum.h"

#include <assert.h>
#include <string.h>

#include "kernels/matrix/integers.h"

// Terms that are read side by side. More streams than this outrun the hardware prefetcher.
enum { FUSED = 4 };

ViewSum view_sum_block(const ViewSum *sum, int64_t row, int64_t col, int64_t rows, int64_t cols)
{
    ViewSum block = {.rows = clamp64(sum->rows - row, 0, rows),
                     .cols = clamp64(sum->cols - col, 0, cols),
                     .count = sum->count};
    for (int term = 0; term < sum->count; term++) {
        block.views[term] = view_block(sum->views[term], row, col, block.rows, block.cols);
        block.signs[term] = sum->signs[term];
    }
    return block;
}

static bool is_whole(const ViewSum *sum, int term)
{
    return sum->views[term].rows == sum->rows && sum->views[term].cols == sum->cols;
}

// How many terms from `first` on can go through one loop: 0, 2 or FUSED.
static int fusible(const ViewSum *sum, int first)
{
    int count = 0;
    while (count < FUSED && first + count < sum->count && is_whole(sum, first + count))
        count++;
    return count / 2 * 2;
}

// Columns are too short for the hardware prefetcher, so each fetches one that is this far ahead.
enum { AHEAD_BYTES = 8192 };

// A column of a dense matrix beside the same column of several terms.
typedef struct {
    char *dense, *terms[FUSED];
    double signs[FUSED], keeps[FUSED];
    int64_t reals, ahead;
    bool adds;
} Column;

SPECIALISED void gather_column(Column column, int count, bool single)
{
    int64_t size = single ? sizeof(float) : sizeof(double), bytes = column.reals * size, at = 0;
    for (; at + VECTOR_BYTES <= bytes; at += VECTOR_BYTES) {
        Vector total = {0};
        if (column.adds)
            total = *(Vector *)(column.dense + at);
        for (int term = 0; term < count; term++) {
            __builtin_prefetch(column.terms[term] + at + column.ahead, 0, 2);
            vector_add_scaled(&total, column.signs[term], column.terms[term] + at, single);
        }
        *(Vector *)(column.dense + at) = total;
    }
    for (int64_t i = at / size; i < column.reals; i++) {
        double total = column.adds ? real_load(column.dense, i, single) : 0;
        for (int term = 0; term < count; term++)
            total += column.signs[term] * real_load(column.terms[term], i, single);
        real_store(column.dense, i, single, total);
    }
}

SPECIALISED void scatter_column(Column column, int count, bool single)
{
    int64_t size = single ? sizeof(float) : sizeof(double), bytes = column.reals * size, at = 0;
    for (; at + VECTOR_BYTES <= bytes; at += VECTOR_BYTES)
        for (int term = 0; term < count; term++) {
            Vector total = {0};
            __builtin_prefetch(column.terms[term] + at + column.ahead, 0, 2);
            if (column.keeps[term] != 0)
                vector_add_scaled(&total, column.keeps[term], column.terms[term] + at, single);
            vector_add_scaled(&total, column.signs[term], column.dense + at, single);
            *(Vector *)(column.terms[term] + at) = total;
        }
    for (int64_t i = at / size; i < column.reals; i++)
        for (int term = 0; term < count; term++) {
            double keep = column.keeps[term];
            real_store(column.terms[term], i, single,
                       (keep == 0 ? 0 : keep * real_load(column.terms[term], i, single)) +
                           column.signs[term] * real_load(column.dense, i, single));
        }
}

SPECIALISED void fuse_column(Column column, int count, bool single, bool scatters)
{
    if (scatters)
        scatter_column(column, count, single);
    else
        gather_column(column, count, single);
}

// Scatters `dense` to `count` terms when there are `keeps`, and otherwise gathers them into it.
SIMD_CLONES static void fuse_terms(const View *dense, const ViewSum *sum, int first, int count,
                                   const double *keeps)
{
    const Element *element = &ELEMENTS[dense->type];
    Column column = {.reals = sum->rows * element->reals, .adds = first > 0};
    assert(count == 2 || count == FUSED);
    column.ahead = ceil_div(AHEAD_BYTES, sum->rows * element->size) * sum->views[first].col_stride *
                   element->size;
    for (int64_t col = 0; col < sum->cols; col++) {
        column.dense = view_at(*dense, 0, col);
        for (int term = 0; term < count; term++) {
            column.terms[term] = view_at(sum->views[first + term], 0, col);
            column.signs[term] = sum->signs[first + term];
            column.keeps[term] = keeps ? keeps[first + term] : 0;
        }
        if (count == FUSED && element->single)
            fuse_column(column, FUSED, true, keeps);
        else if (count == FUSED)
            fuse_column(column, FUSED, false, keeps);
        else if (element->single)
            fuse_column(column, 2, true, keeps);
        else
            fuse_column(column, 2, false, keeps);
    }
}

void view_sum_evaluate(View to, const ViewSum *sum)
{
    if (to.rows == 0 || to.cols == 0)
        return;
    for (int64_t col = 0; col < to.cols && !is_whole(sum, 0); col++)
        memset(view_at(to, 0, col), 0, (size_t)(to.rows * ELEMENTS[to.type].size));
    for (int first = 0, count; first < sum->count; first += (int)max64(count, 1)) {
        View term = sum->views[first];
        count = fusible(sum, first);
        if (count > 0)
            fuse_terms(&to, sum, first, count, NULL);
        else
            view_accumulate(view_block(to, 0, 0, term.rows, term.cols), first > 0,
                            sum->signs[first], term);
    }
}

void view_sum_update(const ViewSum *sum, const double *keeps, View from)
{
    if (from.rows == 0 || from.cols == 0)
        return;
    for (int first = 0, count; first < sum->count; first += (int)max64(count, 1)) {
        count = fusible(sum, first);
        if (count > 0)
            fuse_terms(&from, sum, first, count, keeps);
        else
            view_accumulate(sum->views[first], keeps[first], sum->signs[first], from);
    }
}
