// Our own kernels for inner products, whose vectors run along k. It is included as tile.h is.
#ifndef KERNELS_MICRO_DOTS_H
#define KERNELS_MICRO_DOTS_H

#include "kernels/micro/strip.h"

enum { MOST_MANY = 8 };
// Twelve sums leave registers for the factors.
#define MANY_BESIDE(few) ((few) == 1 ? MOST_MANY : 12 / (few))

typedef Lanes DotSums[MOST_FEW][MOST_MANY];

WITH_ISA SPECIALISED void add_terms(DotSums sums, const Dots *dots, const char *few,
                                    const char *many, int64_t bytes, int few_rows, int many_rows,
                                    bool single)
{
    Lanes terms[MOST_MANY];
    UNROLLED
    for (int j = 0; j < many_rows; j++, many += dots->many_step) {
        terms[j] = bytes == LANE_BYTES ? lanes_load(many) : lanes_load_first(many, bytes);
        // With one row there is no arithmetic to hide behind, and the hardware does better alone.
        if (few_rows > 1)
            __builtin_prefetch(many + many_rows * dots->many_step, 0, 2);
    }
    UNROLLED
    for (int i = 0; i < few_rows; i++, few += dots->few_step) {
        Lanes factor = bytes == LANE_BYTES ? lanes_load(few) : lanes_load_first(few, bytes);
        UNROLLED
        for (int j = 0; j < many_rows; j++)
            sums[i][j] = lanes_multiply_add(terms[j], factor, sums[i][j], single);
    }
}

WITH_ISA SPECIALISED void store_dot(Lanes sum, const Dots *dots, char *c, bool single)
{
    union {
        Lanes lanes;
        float floats[LANE_BYTES / sizeof(float)];
        double doubles[LANE_BYTES / sizeof(double)];
    } parts = {sum};
    double total = 0;
    for (size_t lane = 0; lane < LANE_BYTES / (single ? sizeof(float) : sizeof(double)); lane++)
        total += single ? parts.floats[lane] : parts.doubles[lane];
    double kept = dots->beta != 0 ? dots->beta * real_load(c, 0, single) : 0;
    real_store(c, 0, single, kept + dots->alpha * total);
}

WITH_ISA SPECIALISED void multiply_rows(const Dots *dots, int64_t first, int few_rows,
                                        int many_rows, bool single)
{
    const char *few = dots->few, *many = dots->many + first * dots->many_step;
    int64_t size = single ? sizeof(float) : sizeof(double), bytes = dots->depth * size, done = 0;
    DotSums sums;
    UNROLLED
    for (int i = 0; i < few_rows; i++)
        UNROLLED
    for (int j = 0; j < many_rows; j++)
        sums[i][j] = (Lanes){0};
    for (; done + LANE_BYTES <= bytes; done += LANE_BYTES)
        add_terms(sums, dots, few + done, many + done, LANE_BYTES, few_rows, many_rows, single);
    if (done < bytes)
        add_terms(sums, dots, few + done, many + done, bytes - done, few_rows, many_rows, single);
    UNROLLED
    for (int i = 0; i < few_rows; i++)
        UNROLLED
    for (int j = 0; j < many_rows; j++)
        store_dot(sums[i][j], dots, dots->c + i * size + (first + j) * dots->c_step, single);
}

WITH_ISA SPECIALISED void multiply_dots(const Dots *given, bool single)
{
    // A copy, which no store to C can change.
    const Dots dots = *given;
    UNROLLED
    for (int few = 1; few <= MOST_FEW; few++) {
        int64_t done = 0;
        if (few != dots.few_rows)
            continue;
        for (; done + MANY_BESIDE(few) <= dots.many_rows; done += MANY_BESIDE(few))
            multiply_rows(&dots, done, few, MANY_BESIDE(few), single);
        for (; done < dots.many_rows; done++)
            multiply_rows(&dots, done, few, 1, single);
    }
}

WITH_ISA static void dots_in_double(const Dots *dots)
{
    multiply_dots(dots, false);
}

WITH_ISA static void dots_in_single(const Dots *dots)
{
    multiply_dots(dots, true);
}

#endif
