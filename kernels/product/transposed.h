// Computes C^T = B^T A^T, a block of C at a time. The methods for thin products need a large A in
// columns or a large B along k, and this gives them that when the operand is stored the other way.
#ifndef KERNELS_PRODUCT_TRANSPOSED_H
#define KERNELS_PRODUCT_TRANSPOSED_H

#include "kernels/product/spec.h"

typedef void (*Multiply)(Product *product, const Work *work);

int64_t transposed_workspace_bytes(const ProductSpec *spec);
// False if the product gains nothing from it.
bool transposed_run(Product *product, const Work *work, Multiply multiply);

#endif
