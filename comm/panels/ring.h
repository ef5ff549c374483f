// One operand's panels in flight: a ring of slots, the pieces in each, and the flags that say which
// are there. The ranks of a line that share a node form a group, with one ring in shared memory.
//
// Step s uses slot s % slots. The asserts below hold the ring to three rules:
// - A piece is written only when its slot is free: every rank of the group has finished step
//   s - slots.
// - One rank writes a piece, once, and it is read only after its flag has passed s.
// - Flags only count up during a multiply. The leader clears them before the next one, once the
//   whole group has finished.
#ifndef COMM_PANELS_RING_H
#define COMM_PANELS_RING_H

#include <assert.h>
#include <stdatomic.h>

#include "comm/panels/shape.h"
#include "comm/ranks/groups.h"
#include "instrument/region.h"

enum { MAX_SLOTS = 3 };

typedef struct {
    double begin, end; // of the panel's assembly, or of this rank's wait if that began earlier
    double blocked;    // how much of that this rank spent packing or waiting
} PanelTiming;

typedef struct {
    int64_t offset, bytes, extent, depth;
} Piece;

typedef struct {
    int64_t step;
    int first_owner, pieces;
    bool packed, complete, merged;
    Piece *piece;
    PanelTiming timing;
} Slot;

// A counter by which one rank tells its group that a piece has arrived, or that it has left a step.
typedef struct {
    _Alignas(CACHE_LINE) atomic_int_fast64_t steps;
    double begin, end; // of a piece's packing or transfer, on the node's clock
} Flag;

typedef struct {
    PanelShape shape;
    const Groups *groups;
    int group_size, most_pieces;
    int64_t slot_bytes;
    Slot slots[MAX_SLOTS];
    // These three point into the memory that the group shares.
    Flag *arrived;  // by slot and piece
    Flag *finished; // by place in the group: the steps that the rank no longer reads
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
    assert(!has_passed(flag, step));
    atomic_store_explicit(&flag->steps, step + 1, memory_order_release);
}

static inline bool slot_is_free(const Ring *ring, const Slot *slot)
{
    for (int member = 0; member < ring->group_size; member++)
        if (!has_passed(&ring->finished[member], slot->step - ring->shape.slots))
            return false;
    return true;
}

static inline void announce_piece(const Ring *ring, const Slot *slot, int piece, double begin)
{
    Flag *flag = arrival_of(ring, slot, piece);
    assert(slot_is_free(ring, slot) && piece < slot->pieces);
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

// Returns the index of `owner`'s piece, which is slot->pieces or more if it has none in this step.
static inline int piece_of(const Ring *ring, const Slot *slot, int owner)
{
    return (owner + ring->shape.k.owners - slot->first_owner) % ring->shape.k.owners;
}

static inline bool in_my_group(const Ring *ring, int member)
{
    return ring->groups->group_of[member] == groups_mine(ring->groups);
}

#endif
