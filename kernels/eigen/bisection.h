// Eigenvalues of a symmetric tridiagonal matrix by bisection on Sturm counts, in 64 passes over the
// matrix for each. It halves the range of a double's bits, so an eigenvalue that the matrix
// determines to high relative accuracy gets it, however large the others are.
#ifndef KERNELS_EIGEN_BISECTION_H
#define KERNELS_EIGEN_BISECTION_H

#include "kernels/matrix/axis.h"

// Sets values[i] for the indices `wanted`, counted from the lowest. `e` is beside the diagonal.
void bisect_eigenvalues(const double *d, const double *e, int64_t order, Range wanted,
                        double *values, int threads);

#endif
