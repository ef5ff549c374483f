// The unit of work of a micro-kernel.
#ifndef KERNELS_MICRO_STRIP_H
#define KERNELS_MICRO_STRIP_H

#include "kernels/micro/prefetch.h"

// c = beta * c + alpha * a * b^T, down a strip of C that is at most one tile wide. Counts and
// strides are in reals. Only our own kernels take strides other than a packed sliver's.
typedef struct {
    int64_t rows, cols, depth;
    double alpha, beta;
    const char *a, *b;
    char *c;
    int64_t a_tile_step; // bytes
    int64_t a_k_stride;  // 0 for a packed A; another A must have whole tiles
    int64_t b_k_stride, b_row_stride, c_stride;
} Strip;

static inline double strip_flops(const Strip *strip)
{
    return 2 * (double)(strip->rows * strip->cols * strip->depth);
}

#define UNROLLED _Pragma("GCC unroll 16")

enum { PREFETCHES = 2 };

// Advances the prefetches once a tile.
typedef void (*StripKernel)(const Strip *strip, Prefetch ahead[PREFETCHES]);

// c = beta * c + alpha * few * many^T, where the rows of both lie along k. Steps are in bytes.
typedef struct {
    int64_t few_rows, many_rows, depth;
    double alpha, beta;
    const char *few, *many;
    char *c; // column-major
    int64_t few_step, many_step, c_step;
} Dots;

enum { MOST_FEW = 4 };

typedef void (*DotsKernel)(const Dots *dots);

// Our own kernels for one instruction set. They touch nothing outside B and C.
typedef struct {
    const char *instructions;
    const char *family; // of BLIS's kernels for the same instructions
    int64_t row_bytes, cols;
    StripKernel in_double, in_single;
    DotsKernel dots_in_double, dots_in_single;
} OwnKernels;

// NULL unless the processor and its operating system have the instructions.
const OwnKernels *avx2_kernels(void);
const OwnKernels *avx512_kernels(void);
const OwnKernels *neon_kernels(void);

#endif
