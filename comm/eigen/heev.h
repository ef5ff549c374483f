// The Hermitian eigenproblem, standard and generalised. The matrix is reduced to tridiagonal form,
// directly or by way of a band, whichever the cost model finds faster. Divide and conquer then
// finds the eigenvectors, of which only those that are wanted are transformed back. Eigenvalues
// alone are found by bisection. The standard problem takes from 4 n^3 / 3 flops, for eigenvalues
// alone, to about 14 n^3 / 3 with all vectors; the generalised one takes up to 7 n^3. Both run on
// the executor in comm/summa/executor.h.
#ifndef COMM_EIGEN_HEEV_H
#define COMM_EIGEN_HEEV_H

#include "comm/summa/executor.h"

typedef struct {
    Range wanted;          // counted from the lowest eigenvalue
    double *values;        // has room for all, and gets at least those, on every rank
    const Matrix *vectors; // gets a column for each; or NULL
} Eigenpairs;

// `a` is a Hermitian triangle, which is overwritten.
void solve_eigenproblem(Executor *executor, const Matrix *a, const Eigenpairs *pairs);
// LAPACK's three kinds: 1 is A x = lambda B x, 2 is A B x = lambda x, and 3 is B A x = lambda x.
// `factor` is the Cholesky factor of B, in the same triangle.
void solve_pencil(Executor *executor, int kind, const Matrix *a, const Matrix *factor,
                  const Eigenpairs *pairs);

#endif
