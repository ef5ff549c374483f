// The singular value decomposition, as Nakatsukasa and Higham compose it: A = Q R, the Hermitian
// factor of R's polar decomposition, and its eigenvectors V. The columns of R V are orthogonal, so
// their QR gives the rest of U, even where A lacks full rank. For m >= n it takes about
// 6 m n^2 + 22 n^3 flops, nearly all as products, and scratch memory for six n x n matrices. An
// operation.
#ifndef COMM_EIGEN_SVD_H
#define COMM_EIGEN_SVD_H

#include "comm/summa/executor.h"

// A = U diag(values) VT, in the reduced form. A is overwritten, and `u` and `vt` may be NULL.
void find_singular_values(Executor *executor, const Matrix *a, double *values, const Matrix *u,
                          const Matrix *vt);

#endif
