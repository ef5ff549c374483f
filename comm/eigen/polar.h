// The Hermitian factor of the polar decomposition, by the QR-based dynamically weighted Halley
// iteration (QDWH) of Nakatsukasa, Bai and Gygi. A step takes 5 n^3 flops by QR, or 3.3 n^3 by
// Cholesky's method once that is stable. No matrix takes more than two steps of each kind.
//
// A step maps each singular value by a rational function, and keeps the vectors. The iteration
// stops once it has taken them all to within 1% of 1. The factor then has the right eigenvectors,
// and its eigenvalues are the singular values times a known function of them.
#ifndef COMM_EIGEN_POLAR_H
#define COMM_EIGEN_POLAR_H

#include "comm/summa/executor.h"

typedef struct {
    double size;  // is at least the largest singular value
    double least; // over that, the smallest one that is not negligible
} Polar;

// It runs on the executor in comm/summa/executor.h. For a triangle R, the cyclic matrix `h` gets
// nearly minus the root of R^H R.
Polar find_polar_factor(Executor *executor, const Matrix *r, const Matrix *h);
// The singular value of R that belongs to an eigenvalue of `h`.
double polar_singular_value(Polar polar, double eigenvalue);

#endif
