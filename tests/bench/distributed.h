// A matrix for ScaLAPACK's peers.
#ifndef TESTS_BENCH_DISTRIBUTED_H
#define TESTS_BENCH_DISTRIBUTED_H

#include <mpi.h>

#include "tests/bench/peer.h"
#include "tests/bench/scalapack.h"

typedef struct {
    int descriptor[9];
    double *data;
} Distributed;

static inline Distributed distributed(int context, int m, int n, int block)
{
    int rows, cols, row, col, zero = 0;
    Cblacs_gridinfo(context, &rows, &cols, &row, &col);
    int height = numroc_(&m, &block, &row, &zero, &rows),
        width = numroc_(&n, &block, &col, &zero, &cols);
    height = height > 0 ? height : 1;
    // The count seeds the values, and ranks must differ for the matrix to be regular.
    return (Distributed){
        {1, context, m, n, block, block, 0, 0, height},
        filled((size_t)height * (size_t)width + (size_t)(row + rows * col), false)};
}

static inline bool is_first_rank(void)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank == 0;
}

#endif
