// A little shared memory through which the ranks of a node exchange a few numbers, several times
// faster than through MPI. Every exchange is also a barrier over the node.
#ifndef COMM_RANKS_BOARD_H
#define COMM_RANKS_BOARD_H

#include <mpi.h>

#include "kernels/matrix/segment.h"

enum { BOARD_NUMBERS = 7, MOST_RANKS_ON_A_BOARD = 1024 };

typedef struct {
    Segment segment;
    int rank, size; // on the node; the size is 0 when there is no board
    int64_t round;
} Board;

// Both are collective over `node`, and false on all of its ranks when they cannot share memory. The
// first makes one segment with a part for each rank, and leaves unmapping it to the caller.
bool node_segment_open(Segment *segment, MPI_Comm node, int rank, int size, int64_t bytes_each);
bool board_open(Board *board, MPI_Comm node, int rank, int size);
void board_close(Board *board);
// A number that stands for a rank's process, and is the same on every board that the rank is on.
int64_t board_process(const Board *board, int rank);
// The NUMA domain that a rank ran in when the board was opened.
int board_domain(const Board *board, int rank);

// Collective over the node. Posts up to BOARD_NUMBERS, and waits until every rank has.
void board_exchange(Board *board, const int64_t *numbers, int count);
// What a rank posted in the latest exchange.
const int64_t *board_numbers(const Board *board, int rank);
// An exchange that replaces each number by the largest that any rank posted.
void board_maximum(Board *board, int64_t *numbers, int count);

#endif
