// The reduction of a Hermitian band matrix to tridiagonal form, B = Q T Q^H, by Lang's bulge
// chasing, in 7 n^2 b flops; and the product of its Q with vectors, in 2 n^2 flops for each.
//
// Each worker has some runs of the windows in kernels/eigen/bulge.h, and keeps their reflectors.
// A sweep here is the chase of one column's bulge down the band, and the sweeps follow each other
// as in a pipeline. The workers are ranks, or the first rank's threads if it has more of those.
#ifndef COMM_EIGEN_CHASE_H
#define COMM_EIGEN_CHASE_H

#include "comm/eigen/tridiagonal.h"

typedef struct {
    ElementType type;
    int64_t order, windows, run_length; // the last in windows
    int ranks, threads;                 // that are workers; one of the two is 1
    char *chains;                       // of this rank's windows, or NULL if none are kept
} Chase;

// Takes scratch memory for the reflectors if Q is wanted.
Chase chase_plan(Executor *executor, ElementType type, int64_t order, bool keeps_q);
// Operations. `band` has B in its lower triangle, with zeros beyond the order. Every rank gets all
// of d and e.
void chase_bulges(Executor *executor, const Chase *chase, const Matrix *band, Tridiagonal result);
// A matrix for the vectors, in which each rank has whole columns; and z = Q z for such a one.
Matrix chase_vectors(Executor *executor, const Chase *chase, int64_t count);
void chase_back(Executor *executor, const Chase *chase, const Matrix *z);
// By the cost model, for the reduction and for `count` vectors.
double chase_seconds(const Machine *machine, ElementType type, int64_t order, int64_t count);

#endif
