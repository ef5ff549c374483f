// Swaps the rows of a distributed matrix as LAPACK's laswp does. k swaps move at most 2 k rows.
#ifndef COMM_FACTOR_SWAPS_H
#define COMM_FACTOR_SWAPS_H

#include "comm/summa/executor.h"

// For each row in turn, from the first or from the last, swap it with row pivots[row].
typedef struct {
    const int64_t *pivots;
    Range rows;
    bool backward;
} Swaps;

// The matrix is column-major, in a cyclic layout. Both serve any range of its columns too.
int64_t swaps_workspace_bytes(const Executor *executor, const Matrix *matrix);
// An operation, which is collective over each process column.
void swaps_apply(Executor *executor, const Matrix *matrix, Swaps swaps, char *workspace);

#endif
