// The eigenpairs of a real symmetric tridiagonal matrix by Cuppen's divide and conquer, in at most
// 4 n^3 / 3 flops. It runs on the executor in comm/summa/executor.h.
#ifndef COMM_EIGEN_DIVIDE_H
#define COMM_EIGEN_DIVIDE_H

#include "comm/summa/executor.h"

// `d` and `e` are the diagonal and the entries beside it, which are finite and the same on every
// rank. `values` gets all eigenvalues, ascending, and `vectors` the eigenvectors from `first` on.
void divide_and_conquer(Executor *executor, const double *d, const double *e, double *values,
                        int64_t first, const Matrix *vectors);

#endif
