// An all-reduce that adds up a small matrix. The ranks of a group share its entries out in slices,
// through their outboxes. Each slice is then summed over the groups, by Rabenseifner's halving
// while it is long and by recursive doubling after that. So a node sends about twice the matrix,
// and a rank at most 2 log2 of the groups messages. Every rank gets the same bits.
#ifndef COMM_RANKS_SUM_H
#define COMM_RANKS_SUM_H

#include "comm/ranks/courier.h"
#include "kernels/matrix/view.h"

// Collective over the groups, which must each lie on one node. The matrix has no gaps, and `room`
// is as large.
void sum_over_groups(const Courier *courier, const Groups *groups, View matrix, char *room);

#endif
