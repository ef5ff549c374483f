// Moves a matrix from one distribution to another. Spreading and gathering are cases of it.
#ifndef COMM_LAYOUT_REDISTRIBUTE_H
#define COMM_LAYOUT_REDISTRIBUTE_H

#include "comm/layout/matrix.h"
#include "comm/ranks/world.h"

// The memory that a rank needs for a move, when its two parts have at most `bytes` each.
int64_t redistribute_bytes(int ranks, double bytes);

// to = keep * to + from. Both are stored the same way round, and conjugation is left alone. With
// `eager`, messages are short enough to need no handshake. Collective. Returns the bytes sent.
int64_t redistribute(const World *world, Matrix to, double keep, Matrix from, bool eager,
                     char *memory);

#endif
