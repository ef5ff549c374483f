// Products with so few columns that packing A would cost more than multiplying by it. The kernel
// reads A where it lies, a few columns at a time.
#ifndef KERNELS_PRODUCT_THIN_H
#define KERNELS_PRODUCT_THIN_H

#include "kernels/product/spec.h"

// Computes the first rows of C, in whole tiles, and returns how many: 0 if the shape does not suit.
int64_t thin_run(const Product *product, const Work *work);

#endif
