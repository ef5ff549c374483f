// Verification of the eigensolver's stages, on a random vector. Their errors are bounded by the
// norm of the matrix, and not entry by entry. Each does nothing unless the call verifies.
#ifndef COMM_EIGEN_CHECKS_H
#define COMM_EIGEN_CHECKS_H

#include "comm/eigen/tridiagonal.h"

// initial = Q T Q^H, where `reduced` holds the reflectors.
void verify_tridiagonal(Executor *executor, const Matrix *initial, const Matrix *reduced,
                        Tridiagonal result);
// A Z = Z diag(values) and Z^H Z = I, in full. The call must verify.
void verify_eigenvectors(Executor *executor, const Matrix *a, const double *values,
                         const Matrix *z);
// T Z = Z diag(values) and Z^T Z = I, where T has d on its diagonal and e beside it.
void verify_eigenpairs(Executor *executor, const double *d, const double *e, const double *values,
                       const Matrix *z);

#endif
