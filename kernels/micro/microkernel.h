// The micro-kernel that this process uses for a type: BLIS's, or our own where that has none as
// good.
#ifndef KERNELS_MICRO_MICROKERNEL_H
#define KERNELS_MICRO_MICROKERNEL_H

#include "kernels/micro/blis_kernel.h"

typedef struct {
    const char *family;
    int64_t rows, cols;        // of a tile, in reals
    BlisKernel blis;           // takes the packed strips of full width, if it has a function
    const OwnKernels *own_set; // for this processor, whatever its tile; or NULL
    StripKernel own;           // takes the rest, if it is there; it can read B where it lies
} Microkernel;

// False when there is none, which leaves blis_gemm.
bool microkernel_query(ElementType type, Microkernel *kernel);
// Advances the prefetches once a tile.
void microkernel_run(const Microkernel *kernel, const Strip *strip, Prefetch ahead[PREFETCHES]);

#endif
