// Routines that are made of solves and level 3 products. trtri and lauum recurse on halves, in
// n^3 / 3 flops each, and sygst is LAPACK's blocked two-sided solve, in n^3. All are operations.
#ifndef COMM_FACTOR_COMPOSE_H
#define COMM_FACTOR_COMPOSE_H

#include "comm/summa/executor.h"

// LAPACK's trtri, for a triangle with no zero on its diagonal.
void invert_triangle(Executor *executor, const Matrix *a);
// LAPACK's lauum: L^H L or U U^H, in place.
void square_triangle(Executor *executor, const Matrix *a);
// LAPACK's sygst and hegst, for a Hermitian A and a Cholesky factor in the same triangle. With L it
// gives inverse(L) A inverse(L^H), or else L^H A L.
void reduce_pencil(Executor *executor, const Matrix *a, const Matrix *factor, bool inverts);

#endif
