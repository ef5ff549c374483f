// The threaded loops around the micro-kernel, blocked for the caches as in Goto's algorithm. A real
// product takes 2 m n k flops, and makes one pass over C for each run of k.
#ifndef KERNELS_PRODUCT_MACROKERNEL_H
#define KERNELS_PRODUCT_MACROKERNEL_H

#include "kernels/product/spec.h"

// The macrokernel uses this many bytes at the start of the product's workspace.
int64_t macrokernel_workspace_bytes(const ProductSpec *spec);
void macrokernel_run(Product *product, const Work *work);

#endif
