// The reduction of a Hermitian matrix to tridiagonal form, A = Q T Q^H, by Householder reflectors
// in the blocked form of Dongarra, Hammarling and Sorensen. Half of its 4 n^3 / 3 flops are the
// sweep's products, and half are products with a vector, which memory bounds. It runs on the
// executor in comm/summa/executor.h.
#ifndef COMM_EIGEN_TRIDIAGONAL_H
#define COMM_EIGEN_TRIDIAGONAL_H

#include "comm/summa/executor.h"

// By column, on every rank. A column that has no reflector, the last of a lower triangle or the
// first of an upper one, has zeros in `e` and `tau`.
typedef struct {
    double *d, *e;
    char *tau; // of the matrix's type
} Tridiagonal;

// A is column-major, in a cyclic layout. Its triangle gets T and the reflectors, as LAPACK stores
// them.
void reduce_to_tridiagonal(Executor *executor, const Matrix *a, Tridiagonal result);

// A Q whose reflectors lie beside a band, in the triangle of `a`.
typedef struct {
    Matrix a;
    const char *tau;   // by column of `a`, on every rank
    int64_t bandwidth; // 1 for a tridiagonal matrix
} Reduced;

// c = Q c or c Q, and with `adjoint` the same for Q^H.
void apply_reduction(Executor *executor, const Reduced *q, bool from_left, bool adjoint,
                     const Matrix *c);

#endif
