// The eigenproblem of D + rho z z^T, which a merge of divide and conquer solves. All of it is in
// double precision, whatever the type of the eigenvectors.
#ifndef KERNELS_EIGEN_SECULAR_H
#define KERNELS_EIGEN_SECULAR_H

#include "kernels/eigen/lapack.h"
#include "kernels/matrix/axis.h"
#include "kernels/matrix/view.h"

// After deflation: the poles ascend, rho is positive, and no z is negligible. A root is held as its
// nearest pole and an offset from it, so that its distance from every pole has full accuracy.
typedef struct {
    int64_t count;
    double rho;
    double *poles, *z;
    double *origins, *offsets; // by root
    double *weights; // the z of which the computed roots are the exact ones (Gu and Eisenstat)
    double *scales;  // by root, the reciprocal of its vector's norm
} Secular;

// Each fills a range of its arrays, and needs all of those before it.
// `spare` has `count` doubles for each thread. False when a root did not converge.
bool secular_find_roots(const Secular *secular, const Lapack *lapack, Range roots, int threads,
                        double *spare);
void secular_find_weights(const Secular *secular, Range poles, int threads);
void secular_find_scales(const Secular *secular, Range roots, int threads);

// to[r, p] = the entry for pole poles[p] in the eigenvector of root first_root + r
void secular_fill_vectors(const Secular *secular, View to, int64_t first_root, const int64_t *poles,
                          int threads);

#endif
