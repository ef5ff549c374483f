// The reduction of a generalised eigenproblem to a standard one, by LAPACK's blocked two-sided
// solve, in n^3 flops. It is made of solves and level 3 products, and runs on the executor in
// comm/summa/executor.h.
#ifndef COMM_FACTOR_PENCIL_H
#define COMM_FACTOR_PENCIL_H

#include "comm/summa/executor.h"

// LAPACK's sygst and hegst, for a Hermitian A and a Cholesky factor in the same triangle. With L it
// gives inverse(L) A inverse(L^H), or else L^H A L.
void reduce_pencil(Executor *executor, const Matrix *a, const Matrix *factor, bool inverts);

#endif
