// Estimates a condition number from a matrix and its factors, by Hager's method in O(n^2) flops.
// It runs on the executor in comm/summa/executor.h.
#ifndef COMM_FACTOR_CONDITION_H
#define COMM_FACTOR_CONDITION_H

#include "comm/summa/executor.h"

// `factors` is what factor_lu left of `a`, or what factor_cholesky left if `a` is Hermitian.
// `rcond` gets the reciprocal of the condition number in the 1-norm, with rows and columns scaled.
// `growth` gets the largest row sum of |U| over that of |A|. Both are NaN when the matrix holds inf
// or NaN, and either pointer may be NULL.
void estimate_condition(Executor *executor, const Matrix *a, const Matrix *factors,
                        const int64_t *pivots, double *rcond, double *growth);

#endif
