// A matrix times a vector, and its adjoint times another, as a symmetric product needs of a stored
// triangle. Memory bounds its speed, so each entry is read once for both, and gets 4 flops if real.
#ifndef KERNELS_EIGEN_TWO_SIDED_H
#define KERNELS_EIGEN_TWO_SIDED_H

#include "kernels/matrix/axis.h"
#include "kernels/matrix/view.h"

// y += A x and z = A^H w, for a column-major A. Vectors are contiguous, and have A's type. Either
// product is left out when its result is NULL.
typedef struct {
    View a;
    const Range *rows; // by column, the rows that count; NULL for all
    const char *x, *w;
    char *y, *z;

} TwoSided;

// `spare` has room for a y for each thread but the first, each rounded up to cache lines.
void two_sided_product(const TwoSided *job, int threads, char *spare);

#endif
