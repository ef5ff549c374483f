// The eigenpairs of a small symmetric tridiagonal matrix, where divide and conquer stops dividing.
#ifndef KERNELS_EIGEN_LEAF_H
#define KERNELS_EIGEN_LEAF_H

#include "kernels/matrix/view.h"

enum { LARGEST_LEAF = 24 };

// Whether an entry beside the diagonal can be taken for 0. It is judged against its two neighbours
// on the diagonal alone, so that small eigenvalues keep their accuracy beside large ones.
bool coupling_is_negligible(double coupling, double first, double second, double roundoff);
// `values` holds the diagonal, which is not far above 1 in size, and gets the eigenvalues in no
// order. The square `vectors` gets their vectors. False, with nothing changed, if the iteration
// does not converge.
bool leaf_solve(double *values, const double *couplings, View vectors);

#endif
