// C^T = B^T A^T, for a thin product whose large operand lies as the kernels for thin products want
// the other one to. C is transposed a block at a time.
#ifndef KERNELS_PRODUCT_TRANSPOSED_H
#define KERNELS_PRODUCT_TRANSPOSED_H

#include "kernels/product/spec.h"

typedef void (*Multiply)(Product *product, const Work *work);

int64_t transposed_workspace_bytes(const ProductSpec *spec);
// False if the product gains nothing from it.
bool transposed_run(Product *product, const Work *work, Multiply multiply);

#endif
