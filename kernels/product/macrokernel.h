// The threaded loops around the micro-kernel.
#ifndef KERNELS_PRODUCT_MACROKERNEL_H
#define KERNELS_PRODUCT_MACROKERNEL_H

#include "kernels/product/spec.h"

// It takes the start of the product's workspace.
int64_t macrokernel_workspace_bytes(const ProductSpec *spec);
void macrokernel_run(Product *product, const Work *work);

#endif
