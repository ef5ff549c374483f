// Householder QR, in 2 m n^2 - 2 n^3 / 3 flops for a real m x n matrix with m >= n, as a panel of
// the sweep in sweep.h. A panel is factored by halves, as Elmroth and Gustavson do. Its makers sum
// their products in a tree, and kernels/factor/gram.h makes up to 16 reflectors from one such sum.
#ifndef COMM_FACTOR_QR_H
#define COMM_FACTOR_QR_H

#include "comm/factor/reflectors.h"
#include "comm/ranks/consensus.h"

// It runs on the executor in comm/summa/executor.h. A = Q R, stored as LAPACK does. Every rank gets
// all of tau.
void factor_qr(Executor *executor, const Matrix *a, char *tau);
// The same for a matrix that has zeros below its first `bandwidth` subdiagonals, if that is not 0.
void factor_banded_qr(Executor *executor, const Matrix *a, char *tau, int64_t bandwidth);
// The reflectors that they leave.
Reflectors qr_reflectors(const Executor *executor, const Matrix *a, const char *tau);
// It runs on the executor in comm/summa/executor.h. Returns the matrix, or if it is wide a copy of
// its adjoint in scratch memory.
Matrix as_tall(Executor *executor, const Matrix *a);
// The R in a tall matrix that has been factored.
Matrix qr_triangle(const Executor *executor, const Matrix *a);

// The rest is for the reduction to a band, which has the same panels.
typedef struct {
    Reflecting reflecting; // must come first
    char *tau, *top, *for_leaves;
    const World *world;
    Consensus consensus;
} Qr;

void qr_arrange(void *qr, const ProductSpec *spec, Arena *arena);
// Collective. Factors the step's columns of the column panels' source, in place, and leaves this
// rank's share of their reflectors in `v`.
void qr_factor_panel(Sweep *sweep, Qr *job, const Matrix *v, Range step);
// For all makers of the panel that was factored last: left^H right, summed over their shares.
View qr_inner_product(Qr *job, View left, View right);

#endif
