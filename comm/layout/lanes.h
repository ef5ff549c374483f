// The messages of a redistribution: a pairwise exchange, in which each rank sends to its peers in
// the order of their distance after it, and receives in the order of their distance before it.
// Lanes take the peers in turn, so that several messages are in flight each way. A rank receives
// each entry of its new part at most once, and no indices travel.
#ifndef COMM_LAYOUT_LANES_H
#define COMM_LAYOUT_LANES_H

#include "comm/layout/move.h"
#include "comm/ranks/requests.h"

enum { MOST_LANES = 4, MOST_CHUNKS = 32 };

typedef struct {
    int way, peer, distance;
    Overlap overlap;
    int64_t unposted;         // entries
    int64_t posted, finished; // chunks
    int pending[MOST_CHUNKS];
    RowRun *runs;
    char *buffers;
} Lane;

typedef struct {
    const Move *move;
    Requests requests;
    int count, chunks;
    int64_t chunk;       // entries
    int distances[WAYS]; // of the next peer that no lane has taken, or 0
    Lane lanes[WAYS * MOST_LANES];
} Lanes;

// For a line of `ranks`, and by way, for a part of that many rows and bytes.
void lanes_arrange(Lanes *lanes, int ranks, const int64_t rows[WAYS], const int64_t bytes[WAYS],
                   Arena *arena);
// With `eager`, messages are short enough to need no handshake.
void lanes_begin(Lanes *lanes, const Move *move, bool eager);
// Acts on the messages that have completed. With `in_order` it places a peer's entries only after
// those of nearer peers, and with `holds_back` it places none. False once all are done.
bool lanes_advance(Lanes *lanes, bool in_order, bool holds_back);

#endif
