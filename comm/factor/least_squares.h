// Least squares and solutions of least norm by Householder QR, as Golub does, in the flops of the
// factorization. It runs on the executor in comm/summa/executor.h.
#ifndef COMM_FACTOR_LEAST_SQUARES_H
#define COMM_FACTOR_LEAST_SQUARES_H

#include "comm/summa/executor.h"

// Solves A X = B, or A^H X = B, as LAPACK's gels. Returns false, with B untouched, if A lacks full
// rank to working precision.
bool solve_least_squares(Executor *executor, const Matrix *a, bool adjoint, const Matrix *b);

#endif
