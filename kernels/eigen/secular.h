// The eigenpairs of D + rho z z^T, for a merge of divide and conquer, in O(n^2) flops. Following Gu
// and Eisenstat, z is recomputed from the roots so that the vectors come out orthogonal. All of it
// is in double precision, whatever the type of the eigenvectors.
#ifndef KERNELS_EIGEN_SECULAR_H
#define KERNELS_EIGEN_SECULAR_H

#include "kernels/eigen/roots.h"
#include "kernels/matrix/axis.h"
#include "kernels/matrix/view.h"

typedef struct {
    SecularEquation equation;  // after deflation
    double *origins, *offsets; // the two fields of each Root
    double *weights;           // the z for which the computed roots are exact
    double *scales;            // by root, the reciprocal of its vector's norm
} Secular;

// Call these in order. Each fills a range of its arrays, and reads what the earlier ones filled.
void secular_find_roots(const Secular *secular, Range roots, int threads);
void secular_find_weights(const Secular *secular, Range poles, int threads);
void secular_find_scales(const Secular *secular, Range roots, int threads);

// to[r, p] = the entry for pole poles[p] in the eigenvector of root first_root + r
void secular_fill_vectors(const Secular *secular, View to, int64_t first_root, const int64_t *poles,
                          int threads);

#endif
