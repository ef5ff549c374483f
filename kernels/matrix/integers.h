#ifndef KERNELS_MATRIX_INTEGERS_H
#define KERNELS_MATRIX_INTEGERS_H

#include <stdint.h>

static inline int64_t min64(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t max64(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t clamp64(int64_t value, int64_t low, int64_t high)
{
    return max64(low, min64(value, high));
}

static inline int64_t ceil_div(int64_t a, int64_t b)
{
    return (a + b - 1) / b;
}

static inline int64_t round_up(int64_t value, int64_t multiple)
{
    return ceil_div(value, multiple) * multiple;
}

static inline int64_t gcd64(int64_t a, int64_t b)
{
    while (b != 0) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

// Where part `index` starts when `extent` is cut into `parts` that differ by one at most.
static inline int64_t split_start(int64_t extent, int64_t parts, int64_t index)
{
    return extent / parts * index + min64(index, extent % parts);
}

// The part that holds `index`.
static inline int64_t split_index(int64_t extent, int64_t parts, int64_t index)
{
    int64_t shorter = extent / parts, longer_parts = extent % parts;
    return index < longer_parts * (shorter + 1) ? index / (shorter + 1)
                                                : (index - longer_parts) / shorter;
}

// The size of the fewest equal chunks, none above `limit`, that cover `extent`.
static inline int64_t even_chunk(int64_t extent, int64_t limit)
{
    return extent > 0 ? ceil_div(extent, ceil_div(extent, limit)) : 1;
}

#endif
