// Strassen's algorithm with its sums folded into packing, after Huang, Smith, Henry and van de
// Geijn. Its one temporary matrix is a cell of C. The sums stream from memory at its full rate;
// prefetching them during the products costs as much as it hides.
#ifndef KERNELS_STRASSEN_STRASSEN_H
#define KERNELS_STRASSEN_STRASSEN_H

#include "kernels/product/spec.h"

enum { MAX_STRASSEN_LEVELS = 3 };

int64_t strassen_workspace_bytes(const ProductSpec *spec);

// c = alpha * a * b^T + beta * c, for any sizes.
void strassen_run(Product *product, Scalar alpha, View a, View b, double beta, View c);

#endif
