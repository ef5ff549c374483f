// Trims the strips of a product in which one matrix is a triangle.
#ifndef KERNELS_PRODUCT_TRIANGULAR_H
#define KERNELS_PRODUCT_TRIANGULAR_H

#include "kernels/product/pass.h"

// The slivers of B that a block of A has to meet. Without a triangle that is all of them.
Range triangular_slivers(const Pass *pass, int64_t block);
// Multiplies what is needed of the strip of that block and sliver, and returns the flops.
double triangular_strip(const Pass *pass, const Strip *strip, int64_t block, int64_t sliver,
                        Prefetch ahead[PREFETCHES]);

#endif
