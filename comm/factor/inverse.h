// The two halves of an inverse from a Cholesky factor, each in place and in n^3 / 3 flops, as
// panels of the sweep in sweep.h. Both run on the executor in comm/summa/executor.h.
#ifndef COMM_FACTOR_INVERSE_H
#define COMM_FACTOR_INVERSE_H

#include "comm/summa/executor.h"

// LAPACK's trtri, for a triangle T with no zero on its diagonal. It solves X T = I by blocked
// substitution, which as in LAPACK makes X T - I small.
void invert_triangle(Executor *executor, const Matrix *a);
// LAPACK's lauum: L^H L or U U^H, as a sum of the outer products of U's block columns.
void square_triangle(Executor *executor, const Matrix *a);

#endif
