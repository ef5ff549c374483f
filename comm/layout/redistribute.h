// Moves a matrix from one distribution to another. Spreading, gathering and transposing are
// cases of it.
#ifndef COMM_LAYOUT_REDISTRIBUTE_H
#define COMM_LAYOUT_REDISTRIBUTE_H

#include "comm/layout/matrix.h"
#include "comm/ranks/courier.h"

// The memory that a rank needs for a move, when its two parts have at most `bytes` each.
int64_t redistribute_bytes(int ranks, double bytes);

typedef struct {
    Courier courier;
    Line line; // entries move among these ranks only
    // Several ranks hold each entry of the source, and all are added, in an order that repeats.
    bool sums;
    bool eager;   // messages are short enough to need no handshake
    char *memory; // at least as large as redistribute_bytes says
} Mover;

// to = keep * to + weight * from, for the entries that `from` stores, or else for those in the
// triangle of `to`. `to` may be replicated. Collective.
void redistribute(const Mover *mover, const Matrix *to, Scalar keep, Scalar weight,
                  const Matrix *from);
// Copies a block of `whole` into `to`, and writes out the zeros, ones and mirrored entries in it.
void redistribute_block(const Mover *mover, const Matrix *to, const Matrix *whole, Range rows,
                        Range cols);

#endif
