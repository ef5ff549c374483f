// Products with a triangular matrix and solves by blocked substitution, in n^2 flops for each
// vector, and Cholesky's factorization in its right-looking form, in n^3 / 3 flops. These are
// panels of the sweep in sweep.h, which does nearly all of those flops as products. All are
// operations.
#ifndef COMM_FACTOR_TRIANGULAR_H
#define COMM_FACTOR_TRIANGULAR_H

#include "comm/summa/executor.h"

// b = alpha * b * inverse(triangle), or alpha * inverse(triangle) * b.
void solve_right(Executor *executor, Scalar alpha, const Matrix *triangle, const Matrix *b);
void solve_left(Executor *executor, Scalar alpha, const Matrix *triangle, const Matrix *b);
// b = inverse(factor) * b, after a factorization. A few right-hand sides go by fan_in.h, which is
// faster for them but has no panels to report.
void solve_with_factor(Executor *executor, const Matrix *factor, const Matrix *b);
// Either of those, by whether A or B is the triangle.
void solve_triangular(Executor *executor, const Gemm *gemm);
// C = alpha * A * B, where one of A and B is a triangle and the other is C itself.
void multiply_triangular(Executor *executor, const Gemm *gemm);
// b = inverse(A) * b, for the triangle that factor_cholesky left of A.
void solve_with_cholesky(Executor *executor, const Matrix *factor, const Matrix *b);

// Local. The first of this rank's entries on the diagonal that is 0, counted from 1; or 0.
int64_t own_zero_on_diagonal(const Matrix *triangle);
// These return LAPACK's `info` on every rank: 0, or the first column that fails, counted from 1.
int64_t find_zero_on_diagonal(Executor *executor, const Matrix *triangle);
// A = L L^H or U^H U, in the triangle that A is stored in.
int64_t factor_cholesky(Executor *executor, const Matrix *a);

#endif
