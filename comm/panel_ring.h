// Where a stream's pieces lie in its ring, and the flags that say which of them are there.
#ifndef COMM_PANEL_RING_H
#define COMM_PANEL_RING_H

#include "comm/panel_stream.h"
#include "instrument/region.h"

static inline Slot *slot_of(PanelStream *stream, int64_t ticket)
{
    return &stream->slots[ticket % stream->shape.slots];
}

static inline Flag *arrival_of(const PanelStream *stream, const Slot *slot, int piece)
{
    return &stream->arrived[(slot - stream->slots) * panel_most_pieces(&stream->shape) + piece];
}

static inline bool has_reached(Flag *flag, int64_t ticket)
{
    return atomic_load_explicit(&flag->ticket, memory_order_acquire) >= ticket;
}

static inline void raise_flag(Flag *flag, int64_t ticket)
{
    atomic_store_explicit(&flag->ticket, ticket, memory_order_release);
}

static inline void announce_piece(const PanelStream *stream, const Slot *slot, int piece,
                                  double begin)
{
    Flag *flag = arrival_of(stream, slot, piece);
    flag->begin = begin;
    flag->end = clock_now();
    raise_flag(flag, slot->ticket);
}

static inline int owner_of(const PanelStream *stream, const Slot *slot, int piece)
{
    return (panel_first_owner(&stream->shape, slot->step) + piece) % stream->group.size;
}

// At least slot->pieces when `owner` has nothing in this step.
static inline int piece_of(const PanelStream *stream, const Slot *slot, int owner)
{
    int size = stream->group.size;
    return (owner + size - panel_first_owner(&stream->shape, slot->step)) % size;
}

static inline bool in_my_team(const PanelGroup *group, int member)
{
    return group->members[member].team == group->members[group->me].team;
}

static inline char *slot_data(const PanelStream *stream, const Slot *slot)
{
    return stream->ring + (slot - stream->slots) * panel_slot_bytes(&stream->shape);
}

// Free means that the whole team has done with the ticket that had the slot before.
static inline bool slot_is_free(const PanelStream *stream, const Slot *slot)
{
    for (int member = 0; member < stream->group.team_size; member++)
        if (!has_reached(&stream->finished[member], slot->ticket - stream->shape.slots))
            return false;
    return true;
}

static inline bool piece_is_here(const PanelStream *stream, const Slot *slot, int piece)
{
    return has_reached(arrival_of(stream, slot, piece), slot->ticket);
}

#endif
