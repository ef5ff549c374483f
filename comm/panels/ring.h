// One operand's panels in flight: a ring of slots, the pieces in each, and the flags that say which
// are there. The ranks of a line that share a node form a team, with one ring in shared memory.
#ifndef COMM_PANELS_RING_H
#define COMM_PANELS_RING_H

#include <stdatomic.h>

#include "comm/panels/shape.h"
#include "comm/ranks/teams.h"
#include "instrument/region.h"

enum { MAX_SLOTS = 3 };

typedef struct {
    double begin, end; // of the panel's assembly, or of this rank's wait if that began earlier
    double blocked;    // how much of that this rank spent packing or waiting
} PanelTiming;

typedef struct {
    int64_t offset, bytes, depth;
} Piece;

typedef struct {
    int64_t step;
    int first_owner, pieces;
    bool packed, complete, merged;
    Piece *piece;
    PanelTiming timing;
} Slot;

// Counts the steps of a multiply for which something has happened.
typedef struct {
    _Alignas(CACHE_LINE) atomic_int_fast64_t steps;
    double begin, end; // of a piece's packing or transfer, on the node's clock
} Flag;

typedef struct {
    PanelShape shape;
    const Teams *teams;
    int mates, most_pieces;
    int64_t slot_bytes;
    Slot slots[MAX_SLOTS];
    // These three are the team's.
    Flag *arrived;  // by slot and piece
    Flag *finished; // by place in the team: the steps that the rank has done with
    char *data;
} Ring;

static inline Slot *slot_of(Ring *ring, int64_t step)
{
    return &ring->slots[step % ring->shape.slots];
}

static inline char *slot_data(const Ring *ring, const Slot *slot)
{
    return ring->data + (slot - ring->slots) * ring->slot_bytes;
}

static inline Flag *arrival_of(const Ring *ring, const Slot *slot, int piece)
{
    return &ring->arrived[(slot - ring->slots) * ring->most_pieces + piece];
}

static inline bool has_passed(Flag *flag, int64_t step)
{
    return atomic_load_explicit(&flag->steps, memory_order_acquire) > step;
}

static inline void mark_passed(Flag *flag, int64_t step)
{
    atomic_store_explicit(&flag->steps, step + 1, memory_order_release);
}

static inline void announce_piece(const Ring *ring, const Slot *slot, int piece, double begin)
{
    Flag *flag = arrival_of(ring, slot, piece);
    flag->begin = begin;
    flag->end = clock_now();
    mark_passed(flag, slot->step);
}

static inline bool piece_is_here(const Ring *ring, const Slot *slot, int piece)
{
    return has_passed(arrival_of(ring, slot, piece), slot->step);
}

static inline int owner_of(const Ring *ring, const Slot *slot, int piece)
{
    return (slot->first_owner + piece) % ring->shape.k.owners;
}

// At least slot->pieces when `owner` has nothing in this step.
static inline int piece_of(const Ring *ring, const Slot *slot, int owner)
{
    return (owner + ring->shape.k.owners - slot->first_owner) % ring->shape.k.owners;
}

static inline bool in_my_team(const Ring *ring, int member)
{
    return ring->teams->team_of[member] == teams_mine(ring->teams);
}

// Free means that the whole team has done with the step that had the slot before.
static inline bool slot_is_free(const Ring *ring, const Slot *slot)
{
    for (int mate = 0; mate < ring->mates; mate++)
        if (!has_passed(&ring->finished[mate], slot->step - ring->shape.slots))
            return false;
    return true;
}

#endif
