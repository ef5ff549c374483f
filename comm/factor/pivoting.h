// Partial pivoting in a panel whose rows are spread over p ranks. Each rank holds the diagonal
// block too, so a column needs one all-reduce, which finds the largest entry and brings every rank
// its whole row.
#ifndef COMM_FACTOR_PIVOTING_H
#define COMM_FACTOR_PIVOTING_H

#include "comm/ranks/consensus.h"
#include "kernels/factor/columns.h"
#include "kernels/matrix/axis.h"

// A rank's best pivot, by its global row, with the whole of that row in the panel.
typedef struct {
    Largest pivot;
    char row[];
} Nominee;

typedef struct {
    Consensus consensus;
    Nominee *nominee; // has room for NOTICE_BYTES
    View panel;
    Axis below; // the rows under the diagonal block, counted from there
    Range step;
    int64_t *pivots; // of the step
} Pivoting;

void pivoting_begin(Pivoting *pivoting, Courier courier, const Groups *ranks, View panel,
                    Axis below, Range step, int64_t *pivots);
// Collective over the line. Swaps the pivot of one of the panel's columns into place, and notes it.
void pivoting_choose(void *pivoting, int64_t col);

#endif
