// Moves a ring's pieces between nodes. Only a group's leader does this, so each piece enters a node
// once, and passes on down the broadcast tree whose root is its owner's group. Nothing here blocks.
#ifndef COMM_PANELS_RELAY_H
#define COMM_PANELS_RELAY_H

#include "comm/panels/ring.h"
#include "comm/ranks/requests.h"

// Neighbouring pieces from one group, which travel together in chunks.
typedef struct {
    int first_piece, pieces;
    Branch branch;
    int64_t offset, bytes, chunk;
    int chunks, posted, arrived, forwarded;
    int *receiving; // for each chunk, 1 while its receive is pending
} Transfer;

// The transfers of one slot.
typedef struct {
    int64_t step; // -1 before the first
    Transfer *transfers;
    int *receiving; // the memory for the transfers' counters
    int count, sending;
    bool forwarded; // every chunk has been handed to MPI, which may still be sending
    double begin;
} SlotRelay;

typedef struct {
    Ring *ring;
    Requests *requests;
    Route route;
    int first_tag;
    SlotRelay slots[MAX_SLOTS];
} Relay;

// The relay uses the tags from `first_tag` on, in steps of OPERANDS. Returns the most messages that
// it can have in flight.
int64_t relay_arrange(Relay *relay, Ring *ring, Route route, Requests *requests, int first_tag,
                      Arena *arena);
void relay_reset(Relay *relay);
// Receives, announces and forwards what it can of these steps, the oldest first.
void relay_advance(Relay *relay, Range steps);
// True once MPI has no more use for the step's slot.
bool relay_is_done(const Relay *relay, int64_t step);

#endif
