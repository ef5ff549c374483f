// Partial pivoting in a panel whose rows are spread over p ranks. Each rank holds the diagonal
// block too, so a column needs one exchange, which brings every rank the pivot's whole row. It is
// an all-reduce by dissemination: ceil(log4 p) rounds of up to three messages of one row each.
#ifndef COMM_FACTOR_PIVOTING_H
#define COMM_FACTOR_PIVOTING_H

#include "comm/ranks/groups.h"
#include "comm/ranks/requests.h"
#include "kernels/factor/columns.h"
#include "kernels/matrix/axis.h"

// A round of the exchange compares this many nominees.
enum { PIVOTING_RADIX = 4 };

// A rank's best pivot, by its global row, with the whole of that row in the panel.
typedef struct {
    Largest pivot;
    char row[];
} Nominee;

typedef struct {
    Nominee *nominees[PIVOTING_RADIX]; // the first is the best so far
    Requests requests;
    Line ranks;
    View panel;
    Axis below; // the rows under the diagonal block, counted from there
    Range step;
    int64_t *pivots;
} Pivoting;

void pivoting_arrange(Pivoting *pivoting, MPI_Comm comm, int64_t row_bytes, Arena *arena);
void pivoting_begin(Pivoting *pivoting, Line ranks, View panel, Axis below, Range step,
                    int64_t *pivots);
// Collective over the line. Swaps the pivot of one of the panel's columns into place, and notes it.
void pivoting_choose(void *pivoting, int64_t col);

#endif
