// The part of a team's leader: moving a ring's pieces between nodes. Each piece enters a node once,
// and passes on down the tree of its owner's team. Nothing here blocks.
#ifndef COMM_PANELS_RELAY_H
#define COMM_PANELS_RELAY_H

#include "comm/panels/ring.h"
#include "comm/ranks/mail.h"

// Neighbouring pieces from one team, which travel together in chunks.
typedef struct {
    int first_piece, pieces;
    Branch branch;
    int64_t offset, bytes, chunk;
    int chunks, posted, arrived, forwarded;
    int *receiving; // by chunk
} Parcel;

// The parcels of one slot.
typedef struct {
    int64_t step; // -1 before the first
    Parcel *parcels;
    int *receiving; // the memory for theirs
    int count, sending;
    bool forwarded; // all have been, though MPI may still be sending
    double begin;
} Consignment;

typedef struct {
    Ring *ring;
    Mail *mail;
    Route route;
    int first_tag;
    Consignment consignments[MAX_SLOTS];
} Relay;

// It uses the tags from `first_tag` on, in steps of OPERANDS. Returns the most messages that it can
// have in flight.
int64_t relay_arrange(Relay *relay, Ring *ring, Route route, Mail *mail, int first_tag,
                      Arena *arena);
// Receives, announces and forwards what it can of these steps, the oldest first.
void relay_advance(Relay *relay, Range steps);
// True once MPI has no more use for the step's slot.
bool relay_is_done(const Relay *relay, int64_t step);

#endif
