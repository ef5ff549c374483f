// C^T = B^T A^T, for a thin product whose large factor lies as the kernels for thin products want
// the other one to. C is turned a slab at a time.
#ifndef KERNELS_PRODUCT_TURN_H
#define KERNELS_PRODUCT_TURN_H

#include "kernels/product/spec.h"

typedef void (*Multiply)(Product *product, const Work *work);

int64_t turn_workspace_bytes(const ProductSpec *spec);
// False if the product gains nothing from it.
bool turn_run(Product *product, const Work *work, Multiply multiply);

#endif
