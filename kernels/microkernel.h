// BLIS's real micro-kernels, turned so that they update column-major tiles.
#ifndef KERNELS_MICROKERNEL_H
#define KERNELS_MICROKERNEL_H

#include "kernels/prefetch.h"

typedef struct {
    void (*function)(void);
    void (*strided)(void); // reads B where it lies; NULL when BLIS has no tuned one
    const void *context;
    const char *name;
    int64_t rows, cols; // of a tile, in reals
    bool single, prefers_rows;
} Microkernel;

// c = beta * c + alpha * a * b^T, down a strip of C that is at most one tile wide. Counts and
// strides are in reals. Strides other than a packed sliver's need the strided kernel.
typedef struct {
    int64_t rows, cols, depth;
    double alpha, beta;
    const char *a, *b;
    char *c;
    int64_t a_tile_step; // bytes
    int64_t b_k_stride, b_row_stride, c_stride;
} Strip;

enum { PREFETCHES = 2 };

// False when the internals of this BLIS are unknown, which leaves blis_gemm.
bool microkernel_query(ElementType type, Microkernel *kernel);
// Advances the prefetches once a tile.
void microkernel_run(const Microkernel *kernel, const Strip *strip, Prefetch ahead[PREFETCHES]);

#endif
