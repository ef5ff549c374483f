// The loops of our own micro-kernels. An instruction set's file defines these and then includes it:
// WITH_ISA; Lanes, which holds LANE_BYTES of floats or doubles; the lanes_ functions; and the tile,
// of TILE_VECTORS by TILE_COLS.
#ifndef KERNELS_MICRO_TILE_H
#define KERNELS_MICRO_TILE_H

#include "kernels/micro/strip.h"

typedef Lanes Sums[TILE_COLS][TILE_VECTORS];

enum { TILE_BYTES = TILE_VECTORS * LANE_BYTES, ROUND = 4 };
// With wide vectors a tile is over too soon to hide a burst of prefetches, so they trickle through
// its loop, and a low tile wastes enough to have a loop of its own. Narrow vectors have no
// registers to spare for either.
enum { IS_WIDE = LANE_BYTES >= 64 };

// Known when a loop is compiled, so that its sums stay in registers.
typedef struct {
    int vectors, cols;
    bool packed, single;
} Shape;

typedef struct {
    const char *alpha, *beta;
    bool reads_c;
    int64_t depth;
    int64_t c_step, a_k_step, b_step, b_k_step; // bytes
} Constants;

typedef struct {
    const char *a, *b;
    char *c;
    Trickle ahead[PREFETCHES];
} Cursor;

WITH_ISA SPECIALISED void add_column_of_a(Sums sums, const Constants *constants, Cursor *at,
                                          Shape shape)
{
    Lanes column[TILE_VECTORS];
    UNROLLED
    for (int v = 0; v < shape.vectors; v++)
        column[v] = lanes_load(at->a + v * LANE_BYTES);
    UNROLLED
    for (int j = 0; j < shape.cols; j++) {
        Lanes factor = lanes_repeat(at->b + j * constants->b_step, shape.single);
        UNROLLED
        for (int v = 0; v < shape.vectors; v++)
            sums[j][v] = lanes_multiply_add(column[v], factor, sums[j][v], shape.single);
    }
    at->a += constants->a_k_step;
    at->b += constants->b_k_step;
}

WITH_ISA SPECIALISED void add_round(Sums sums, const Constants *constants, Cursor *at, Shape shape)
{
    if (IS_WIDE) {
        trickle_advance(&at->ahead[0]);
        trickle_advance(&at->ahead[1]);
    }
    UNROLLED
    for (int k = 0; k < ROUND; k++)
        add_column_of_a(sums, constants, at, shape);
}

WITH_ISA SPECIALISED void store_sums(Sums sums, const Constants *constants, char *c, int64_t bytes,
                                     Shape shape)
{
    // The loop before this has no register to spare for them.
    __asm__ volatile("" : : : "memory");
    Lanes alpha = lanes_repeat(constants->alpha, shape.single),
          beta = lanes_repeat(constants->beta, shape.single);
    UNROLLED
    for (int j = 0; j < shape.cols; j++, c += constants->c_step)
        UNROLLED
    for (int v = 0; v < shape.vectors; v++) {
        int64_t left = bytes - v * LANE_BYTES;
        char *place = c + v * LANE_BYTES;
        Lanes value = lanes_multiply(sums[j][v], alpha, shape.single);
        if (left <= 0)
            continue;
        if (constants->reads_c)
            value = lanes_multiply_add(left >= LANE_BYTES ? lanes_load(place)
                                                          : lanes_load_first(place, left),
                                       beta, value, shape.single);
        if (left >= LANE_BYTES)
            lanes_store(place, value);
        else
            lanes_store_first(place, value, left);
    }
}

WITH_ISA SPECIALISED void prefetch_column_of_c(const char *column, Shape shape)
{
    UNROLLED
    for (int line = 0; line < shape.vectors * LANE_BYTES; line += CACHE_LINE)
        __builtin_prefetch(column + line, 1);
    __builtin_prefetch(column + shape.vectors * LANE_BYTES - 1, 1);
}

WITH_ISA SPECIALISED void multiply_tile(const Constants *constants, Cursor at, int64_t bytes,
                                        Shape shape)
{
    Sums sums;
    UNROLLED
    for (int j = 0; j < shape.cols; j++)
        UNROLLED
    for (int v = 0; v < shape.vectors; v++)
        sums[j][v] = (Lanes){0};
    // Unrolled, a loop with strides would keep more offsets than there are registers.
    int64_t rounds = shape.packed ? constants->depth / ROUND : 0,
            left = constants->depth - rounds * ROUND;
    // C's columns are fetched one to a round, if there are enough rounds.
    if (IS_WIDE && rounds >= shape.cols) {
#pragma GCC unroll 1
        for (int j = 0; j < shape.cols; j++, rounds--) {
            prefetch_column_of_c(at.c + j * constants->c_step, shape);
            add_round(sums, constants, &at, shape);
        }
    } else {
        UNROLLED
        for (int j = 0; j < shape.cols; j++)
            prefetch_column_of_c(at.c + j * constants->c_step, shape);
    }
    for (; rounds > 0; rounds--)
        add_round(sums, constants, &at, shape);
    // An A in place has more columns than the hardware follows. With wide vectors and one column of
    // C, the loads run far enough ahead by themselves.
    bool prefetches_a = !shape.packed && !(IS_WIDE && shape.cols == 1);
#pragma GCC unroll 1
    for (; left > 0; left--) {
        UNROLLED
        for (int v = 0; v < shape.vectors; v++)
            if (prefetches_a && v * LANE_BYTES % CACHE_LINE == 0)
                __builtin_prefetch(at.a + 2 * TILE_BYTES + v * LANE_BYTES);
        add_column_of_a(sums, constants, &at, shape);
    }
    if (bytes >= shape.vectors * LANE_BYTES)
        store_sums(sums, constants, at.c, shape.vectors * LANE_BYTES, shape);
    else
        store_sums(sums, constants, at.c, bytes, shape);
}

WITH_ISA SPECIALISED void multiply_tiles(const Strip *strip, Prefetch ahead[PREFETCHES], int cols,
                                         bool packed, bool single)
{
    int64_t size = single ? sizeof(float) : sizeof(double);
    float floats[2] = {(float)strip->alpha, (float)strip->beta};
    Constants constants = {single ? (const char *)&floats[0] : (const char *)&strip->alpha,
                           single ? (const char *)&floats[1] : (const char *)&strip->beta,
                           strip->beta != 0,
                           strip->depth,
                           strip->c_stride * size,
                           packed || strip->a_k_stride == 0 ? TILE_BYTES : strip->a_k_stride * size,
                           packed ? size : strip->b_row_stride * size,
                           packed ? TILE_COLS * size : strip->b_k_stride * size};
    int64_t strides[PREFETCHES] = {0};
    for (int each = 0; each < PREFETCHES && IS_WIDE && packed; each++)
        strides[each] = trickle_stride(&ahead[each], strip->depth / ROUND);
    Cursor at = {strip->a, strip->b, strip->c, {{0}}};
    for (int64_t left = strip->rows * size, a_step = strip->a_tile_step; left > 0;
         left -= TILE_BYTES, at.c += TILE_BYTES, at.a += a_step) {
        at.ahead[0] = trickle_start(&ahead[0], strides[0], at.b);
        at.ahead[1] = trickle_start(&ahead[1], strides[1], at.b);
        // A low tile at the end of a strip of full width skips the vectors that it lacks.
        if (!IS_WIDE || cols < TILE_COLS || left > TILE_BYTES - LANE_BYTES)
            multiply_tile(&constants, at, left, (Shape){TILE_VECTORS, cols, packed, single});
        else if (TILE_VECTORS > 2 && left > LANE_BYTES)
            multiply_tile(&constants, at, left, (Shape){TILE_VECTORS - 1, cols, packed, single});
        else
            multiply_tile(&constants, at, left, (Shape){1, cols, packed, single});
    }
}

WITH_ISA SPECIALISED void multiply_strip(const Strip *strip, Prefetch ahead[PREFETCHES],
                                         bool single)
{
    if (strip->cols == TILE_COLS && strip->b_row_stride == 1 && strip->b_k_stride == TILE_COLS &&
        strip->a_k_stride == 0) {
        multiply_tiles(strip, ahead, TILE_COLS, true, single);
        return;
    }
    UNROLLED
    for (int cols = 1; cols <= TILE_COLS; cols++)
        if (strip->cols == cols)
            multiply_tiles(strip, ahead, cols, false, single);
}

WITH_ISA static void strip_in_double(const Strip *strip, Prefetch ahead[PREFETCHES])
{
    multiply_strip(strip, ahead, false);
}

WITH_ISA static void strip_in_single(const Strip *strip, Prefetch ahead[PREFETCHES])
{
    multiply_strip(strip, ahead, true);
}

#endif
