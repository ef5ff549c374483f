#include "kernels/matrix/inspect.h"

#include <stdatomic.h>
#include <string.h>

#include "kernels/matrix/team.h"

static int64_t address_of(View view, int64_t row, int64_t col)
{
    return (int64_t)(intptr_t)view.data + (row + col * view.col_stride) * ELEMENTS[view.type].size;
}

static Range rows_of_column(const Entries *entries, int64_t col)
{
    return entries->mask.triangle.side == WHOLE
               ? (Range){0, entries->view.rows}
               : mask_rows_in_any(&entries->mask, (Range){col, col + 1});
}

static Range addresses_of_column(const Entries *entries, int64_t col)
{
    Range rows = rows_of_column(entries, col);
    return (Range){address_of(entries->view, rows.first, col),
                   address_of(entries->view, rows.end, col)};
}

static bool holds_any(const Entries *entries, Range addresses)
{
    View view = entries->view;
    int64_t step = view.col_stride * ELEMENTS[view.type].size;
    for (int64_t col = max64(0, (addresses.first - address_of(view, 0, 0)) / step);
         col < view.cols && address_of(view, 0, col) < addresses.end; col++)
        if (range_length(range_common(addresses_of_column(entries, col), addresses)) > 0)
            return true;
    return false;
}

bool entries_share_memory(const Entries *first, const Entries *second)
{
    View low = first->view, high = second->view;
    if (view_bytes(low) == 0 || view_bytes(high) == 0)
        return false;
    if (address_of(low, 0, 0) > address_of(high, 0, 0))
        return entries_share_memory(second, first);
    // Two blocks with one stride meet in their first common column, if they meet at all.
    bool repeats = low.col_stride == high.col_stride && first->mask.triangle.side == WHOLE &&
                   second->mask.triangle.side == WHOLE;
    int64_t end = address_of(low, low.rows, low.cols - 1);
    for (int64_t col = 0; col < (repeats ? 1 : high.cols) && address_of(high, 0, col) < end; col++)
        if (holds_any(first, addresses_of_column(second, col)))
            return true;
    return false;
}

// Inf and NaN are the numbers whose exponent has all of its bits set, so adding 1 to the exponent
// carries into the sign for them alone. The bytes `ahead` of these are fetched meanwhile.
SIMD_CLONES static bool are_finite(const char *data, int64_t bytes, int64_t ahead, bool single)
{
    typedef uint64_t Words __attribute__((vector_size(VECTOR_BYTES), aligned(4), may_alias));
    const uint64_t exponents = single ? 0x7f8000007f800000 : 0x7ff0000000000000;
    const uint64_t ones = single ? 0x0080000000800000 : 0x0010000000000000;
    Words carries = {0};
    if (bytes < CACHE_LINE) {
        Words padded[2] = {{0}};
        memcpy(padded, data, (size_t)bytes);
        carries = ((padded[0] & exponents) + ones) | ((padded[1] & exponents) + ones);
    }
    for (int64_t at = 0; at < bytes && bytes >= CACHE_LINE; at += CACHE_LINE) {
        const Words *line = (const Words *)(data + min64(at, bytes - CACHE_LINE));
        __builtin_prefetch(data + at + ahead, 0, 2);
        carries |= ((line[0] & exponents) + ones) | ((line[1] & exponents) + ones);
    }
    return ((carries[0] | carries[1] | carries[2] | carries[3]) & (exponents + ones)) == 0;
}

typedef struct {
    const Entries *entries;
    atomic_bool found;
} Search;

static void search_columns(void *context, int thread, int threads)
{
    Search *search = context;
    View view = search->entries->view;
    const Element *element = &ELEMENTS[view.type];
    // Backwards, so that the columns that a routine needs first are still in cache afterwards.
    for (int64_t col = view.cols - 1 - thread; col >= 0; col -= threads) {
        Range rows = rows_of_column(search->entries, col);
        if (!are_finite(view_at(view, rows.first, col), range_length(rows) * element->size,
                        -2 * threads * view.col_stride * element->size, element->single))
            search->found = true;
    }
}

bool entries_are_finite(const Entries *entries, int threads)
{
    Search search = {entries, false};
    if (view_bytes(entries->view) > 0)
        team_run("inspect", team_size_for(view_bytes(entries->view), threads), search_columns,
                 &search);
    return !search.found;
}

bool diagonal_is_real(const Entries *entries)
{
    Part part = entries->mask.part;
    for (int64_t col = 0; col < entries->view.cols; col++) {
        int64_t index = axis_global(part.cols, col);
        if (axis_owner(part.rows, index) == part.rows.me &&
            cimag(view_entry(entries->view, axis_count_below(part.rows, index), col)) != 0)
            return false;
    }
    return true;
}
