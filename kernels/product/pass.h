// One pass over C, for a run of k that fits the caches.
#ifndef KERNELS_PRODUCT_PASS_H
#define KERNELS_PRODUCT_PASS_H

#include <stdatomic.h>

#include "kernels/product/spec.h"

typedef struct {
    const Product *product;
    Work work;
    Panel next_a, next_b; // of the pass after this one; empty after the last
    Tiling tiling;
    int64_t blocks, slivers;
    int shares;
    atomic_int_fast64_t pack_nanoseconds[2];
} Pass;

#endif
