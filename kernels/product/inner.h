// Products of a few rows with a large matrix that lies along k, as inner products. The large one is
// read once, where it lies.
#ifndef KERNELS_PRODUCT_INNER_H
#define KERNELS_PRODUCT_INNER_H

#include "kernels/product/spec.h"

// Returns false, with C untouched, if the operands' shapes or layouts do not suit this method.
bool inner_run(const Product *product, const Work *work);

#endif
