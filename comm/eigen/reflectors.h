// Multiplies by the Q of a reduction to tridiagonal form, with its Householder reflectors in the
// compact WY form of Schreiber and Van Loan. It takes 2 n^2 flops for each vector. An operation.
#ifndef COMM_EIGEN_REFLECTORS_H
#define COMM_EIGEN_REFLECTORS_H

#include "comm/summa/executor.h"

typedef struct {
    Matrix a;        // its triangle holds the reflectors, as LAPACK stores them
    const char *tau; // by column of `a`, on every rank
} Reflectors;

// c = Q c or c Q, and with `adjoint` the same for Q^H.
void apply_reflectors(Executor *executor, const Reflectors *q, bool from_left, bool adjoint,
                      const Matrix *c);

#endif
