// The local triangular solve, by blocked substitution on the micro-kernel, in m n^2 flops for a
// real x of m x n. Nothing is inverted, so it has the backward error of BLAS's trsm.
#ifndef KERNELS_FACTOR_SOLVE_H
#define KERNELS_FACTOR_SOLVE_H

#include "kernels/product/product.h"

// Returns the workspace that solve_from_right needs for a triangle of up to `depth` rows.
int64_t solve_workspace_bytes(const ProductSpec *spec, int64_t depth);
// x = x * inverse(triangle), for a column-major x. `side` is UPPER or LOWER.
void solve_from_right(const Product *product, View x, View triangle, int64_t side, bool unit,
                      char *workspace);

#endif
