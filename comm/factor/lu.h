// LU by right-looking Gaussian elimination with partial pivoting, in 2 n^3 / 3 flops, as a panel of
// the sweep in sweep.h; and solves with its factors. Both run on the executor in
// comm/summa/executor.h.
#ifndef COMM_FACTOR_LU_H
#define COMM_FACTOR_LU_H

#include "comm/summa/executor.h"

// P A = L U, for a column-major A of any shape. Every rank gets all of the pivots. Returns 0, or
// the first column whose pivot is 0, counted from 1; the factors are complete either way.
int64_t factor_lu(Executor *executor, const Matrix *a, int64_t *pivots);
// b = inverse(op(A)) b, where `factors` is what factor_lu left, with op() applied.
void solve_with_lu(Executor *executor, const Matrix *factors, const int64_t *pivots,
                   const Matrix *b);

#endif
