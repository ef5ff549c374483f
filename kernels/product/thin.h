// Products with so few columns that packing A would cost more than multiplying by it. The kernel
// reads A where it lies, a few columns at a time.
#ifndef KERNELS_PRODUCT_THIN_H
#define KERNELS_PRODUCT_THIN_H

#include "kernels/product/spec.h"

// Does as many rows as it suits, from the top, and returns how many.
int64_t thin_run(const Product *product, const Work *work);

#endif
