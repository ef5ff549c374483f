// The eigenproblem of D + rho z z^T, which a merge of divide and conquer solves. All of it is in
// double precision, whatever the type of the eigenvectors.
#ifndef KERNELS_EIGEN_SECULAR_H
#define KERNELS_EIGEN_SECULAR_H

#include "kernels/eigen/roots.h"
#include "kernels/matrix/axis.h"
#include "kernels/matrix/view.h"

typedef struct {
    SecularEquation equation;  // after deflation
    double *origins, *offsets; // of each Root
    double *weights; // the z of which the computed roots are the exact ones (Gu and Eisenstat)
    double *scales;  // by root, the reciprocal of its vector's norm
} Secular;

// Each fills a range of its arrays, and needs all of those before it.
void secular_find_roots(const Secular *secular, Range roots, int threads);
void secular_find_weights(const Secular *secular, Range poles, int threads);
void secular_find_scales(const Secular *secular, Range roots, int threads);

// to[r, p] = the entry for pole poles[p] in the eigenvector of root first_root + r
void secular_fill_vectors(const Secular *secular, View to, int64_t first_root, const int64_t *poles,
                          int threads);

#endif
