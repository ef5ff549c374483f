// BLIS's real micro-kernels, turned so that they update column-major tiles.
#ifndef KERNELS_MICRO_BLIS_KERNEL_H
#define KERNELS_MICRO_BLIS_KERNEL_H

#include "kernels/micro/strip.h"

typedef struct {
    void (*function)(void);
    const void *context;
    int64_t rows, cols; // of a tile, in reals
    bool single, prefers_rows;
} BlisKernel;

// False when the internals of this BLIS are unknown.
bool blis_kernel_query(ElementType type, BlisKernel *kernel);
// B must be packed.
void blis_kernel_run(const BlisKernel *kernel, const Strip *strip, Prefetch ahead[PREFETCHES]);

#endif
