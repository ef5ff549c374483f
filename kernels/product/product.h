// The local product: C = alpha * A * B + beta * C on one rank's threads.
#ifndef KERNELS_PRODUCT_PRODUCT_H
#define KERNELS_PRODUCT_PRODUCT_H

#include "kernels/matrix/arena.h"
#include "kernels/product/spec.h"

int64_t product_workspace_bytes(const ProductSpec *spec);
void product_arrange(Product *product, const ProductSpec *spec, Arena *arena);

// C is column-major and is not read when beta = 0. Panels come packed only for classical
// arithmetic on micro-kernels, and a complex A never is. `structure` may be NULL, and must be for
// Strassen.
void product_run(Product *product, Scalar alpha, Panel a, Panel b, Scalar beta, View c,
                 const Structure *structure);

#endif
