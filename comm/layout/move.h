// One redistribution as one rank sees it. lanes.h moves entries by MPI, and letters.h moves them
// within a node.
#ifndef COMM_LAYOUT_MOVE_H
#define COMM_LAYOUT_MOVE_H

#include "comm/layout/peers.h"
#include "comm/ranks/courier.h"
#include "kernels/matrix/overlap.h"

enum { RECEIVES, SENDS, WAYS };

typedef struct {
    const Courier *courier;
    Matrix to, from; // `from` is column-major
    Update update;
    Selection selection;
    Peers peers[WAYS];
} Move;

// The entries that this rank sends to a peer, or receives from it.
static inline Overlap move_overlap(const Move *move, int way, int rank, RowRun *runs)
{
    return overlap_begin(way == SENDS ? move->from.part : move->to.part,
                         matrix_part(way == SENDS ? &move->to : &move->from, rank), move->selection,
                         runs);
}

#endif
