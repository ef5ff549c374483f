// The loops of our own micro-kernels. An instruction set's file defines these and then includes it:
// WITH_ISA; Lanes, which holds LANE_BYTES of floats or doubles; the lanes_ functions; and the tile,
// of TILE_VECTORS by TILE_COLS.
#ifndef KERNELS_MICRO_TILE_H
#define KERNELS_MICRO_TILE_H

#include "kernels/micro/strip.h"

typedef Lanes Sums[TILE_COLS][TILE_VECTORS];

WITH_ISA SPECIALISED void add_column_of_a(Sums sums, const char *a, const char *b, int64_t b_step,
                                          int cols, bool single)
{
    Lanes column[TILE_VECTORS];
    UNROLLED
    for (int v = 0; v < TILE_VECTORS; v++)
        column[v] = lanes_load(a + v * LANE_BYTES);
    UNROLLED
    for (int j = 0; j < cols; j++) {
        Lanes factor = lanes_repeat(b + j * b_step, single);
        UNROLLED
        for (int v = 0; v < TILE_VECTORS; v++)
            sums[j][v] = lanes_multiply_add(column[v], factor, sums[j][v], single);
    }
}

typedef struct {
    const char *alpha, *beta;
    bool reads_c;
    int64_t c_step, a_k_step, b_step, b_k_step; // bytes
} Constants;

WITH_ISA SPECIALISED void store_sums(Sums sums, const Constants *constants, char *c, int64_t bytes,
                                     int cols, bool single)
{
    // The loop before this has no register to spare for them.
    __asm__ volatile("" : : : "memory");
    Lanes alpha = lanes_repeat(constants->alpha, single),
          beta = lanes_repeat(constants->beta, single);
    UNROLLED
    for (int j = 0; j < cols; j++, c += constants->c_step)
        UNROLLED
    for (int v = 0; v < TILE_VECTORS; v++) {
        int64_t left = bytes - v * LANE_BYTES;
        char *place = c + v * LANE_BYTES;
        Lanes value = lanes_multiply(sums[j][v], alpha, single);
        if (left <= 0)
            continue;
        if (constants->reads_c)
            value = lanes_multiply_add(left >= LANE_BYTES ? lanes_load(place)
                                                          : lanes_load_first(place, left),
                                       beta, value, single);
        if (left >= LANE_BYTES)
            lanes_store(place, value);
        else
            lanes_store_first(place, value, left);
    }
}

WITH_ISA SPECIALISED void multiply_tile(const Constants *constants, const char *a, const char *b,
                                        char *c, int64_t depth, int64_t bytes, int cols,
                                        bool packed, bool single)
{
    enum { A_STEP = TILE_VECTORS * LANE_BYTES };
    Sums sums;
    UNROLLED
    for (int j = 0; j < cols; j++) {
        UNROLLED
        for (int v = 0; v < TILE_VECTORS; v++)
            sums[j][v] = (Lanes){0};
        UNROLLED
        for (int line = 0; line < A_STEP; line += CACHE_LINE)
            __builtin_prefetch(c + j * constants->c_step + line, 1);
        __builtin_prefetch(c + j * constants->c_step + A_STEP - 1, 1);
    }
    // Unrolled, a loop with strides would keep more offsets than there are registers.
    for (int64_t rounds = packed ? depth / 4 : 0; rounds > 0; rounds--)
        UNROLLED
    for (int k = 0; k < 4; k++, a += constants->a_k_step, b += constants->b_k_step)
        add_column_of_a(sums, a, b, constants->b_step, cols, single);
#pragma GCC unroll 1
    for (int64_t k = packed ? depth % 4 : depth; k > 0;
         k--, a += constants->a_k_step, b += constants->b_k_step) {
        // An A in place has more columns than the hardware follows.
        UNROLLED
        for (int line = 0; line < A_STEP && !packed; line += CACHE_LINE)
            __builtin_prefetch(a + 2 * A_STEP + line);
        add_column_of_a(sums, a, b, constants->b_step, cols, single);
    }
    if (bytes >= A_STEP)
        store_sums(sums, constants, c, A_STEP, cols, single);
    else
        store_sums(sums, constants, c, bytes, cols, single);
}

WITH_ISA SPECIALISED void multiply_tiles(const Strip *strip, Prefetch ahead[PREFETCHES], int cols,
                                         bool packed, bool single)
{
    int64_t size = single ? sizeof(float) : sizeof(double), depth = strip->depth;
    float floats[2] = {(float)strip->alpha, (float)strip->beta};
    Constants constants = {single ? (const char *)&floats[0] : (const char *)&strip->alpha,
                           single ? (const char *)&floats[1] : (const char *)&strip->beta,
                           strip->beta != 0,
                           strip->c_stride * size,
                           packed || strip->a_k_stride == 0 ? TILE_VECTORS * LANE_BYTES
                                                            : strip->a_k_stride * size,
                           packed ? size : strip->b_row_stride * size,
                           packed ? TILE_COLS * size : strip->b_k_stride * size};
    const char *a = strip->a, *b = strip->b;
    char *c = strip->c;
    for (int64_t left = strip->rows * size, a_step = strip->a_tile_step; left > 0;
         left -= TILE_VECTORS * LANE_BYTES, c += TILE_VECTORS * LANE_BYTES, a += a_step) {
        prefetch_advance(&ahead[0]);
        prefetch_advance(&ahead[1]);
        multiply_tile(&constants, a, b, c, depth, left, cols, packed, single);
    }
}

// Each width has loops of its own, so that the sums stay in registers.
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
