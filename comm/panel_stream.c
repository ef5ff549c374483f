#include "comm/panel_stream.h"

#include <math.h>
#include <string.h>

#include "comm/panel_ring.h"
#include "comm/panel_transfer.h"
#include "instrument/region.h"
#include "kernels/integers.h"
#include "kernels/pack.h"

enum { RELEASE_KEY = -1 };

static Slot *oldest_slot(PanelStream *stream)
{
    return slot_of(stream, stream->released + 1);
}

static uint64_t handover_key(const PanelStream *stream, int64_t ticket, int64_t what)
{
    return key_mix(key_mix(stream->key, (uint64_t)ticket), (uint64_t)what);
}

static uint64_t release_key(const PanelStream *stream, int64_t ticket)
{
    return handover_key(stream, ticket, RELEASE_KEY - stream->group.members[stream->group.me].team);
}

GroupResult panel_stream_create(PanelStream *stream, const World *world, MPI_Comm comm,
                                const PanelShape *shape, bool shared, int threads)
{
    *stream = (PanelStream){.shape = *shape, .threads = threads};
    stream->shape.slots = (int)clamp64(panel_steps(shape), 1, shape->slots);
    int64_t pieces = panel_most_pieces(shape), slots = stream->shape.slots,
            owners = shape->k.owners;
    int64_t flag_bytes = (slots * pieces + owners) * (int64_t)sizeof(Flag);
    PanelGroup *group = &stream->group;
    GroupResult result = panel_group_create(group, world, comm, shared && owners > 1,
                                            flag_bytes + panel_ring_bytes(shape), threads);
    if (result != GROUP_READY)
        return result;
    stream->arrived = (Flag *)group->memory;
    stream->finished = stream->arrived + slots * pieces;
    stream->ring = group->memory + flag_bytes;
    if (group->team_rank == 0)
        memset(group->memory, 0, (size_t)flag_bytes);
    for (int member = 0; member < group->size; member++)
        stream->key = key_mix(stream->key, (uint64_t)group->members[member].world_rank);
    int64_t slot_bytes = pieces * (int64_t)sizeof(Piece) + 2 * owners * (int64_t)sizeof(int);
    bool allocated = buffer_allocate(&stream->bookkeeping, slots * slot_bytes) &&
                     buffer_allocate(&stream->merged, panel_private_bytes(shape));
    if (!all_true(allocated, MPI_COMM_WORLD))
        return GROUP_NO_MEMORY;
    buffer_touch(&stream->merged, threads);
    for (int64_t index = 0; index < slots; index++) {
        Slot *slot = &stream->slots[index];
        slot->piece = (Piece *)(stream->bookkeeping.data + index * slot_bytes);
        slot->counts = (int *)(slot->piece + pieces);
        slot->offsets = slot->counts + owners;
    }
    return GROUP_READY;
}

void panel_stream_destroy(PanelStream *stream)
{
    panel_group_destroy(&stream->group);
    buffer_free(&stream->bookkeeping);
    buffer_free(&stream->merged);
}

static void note_completion(const PanelStream *stream, Slot *slot)
{
    for (int piece = 0; piece < slot->pieces; piece++)
        if (!piece_is_here(stream, slot, piece))
            return;
    slot->complete = true;
    for (int piece = 0; piece < slot->pieces; piece++) {
        slot->timing.begin = fmin(slot->timing.begin, arrival_of(stream, slot, piece)->begin);
        slot->timing.end = fmax(slot->timing.end, arrival_of(stream, slot, piece)->end);
    }
}

void panel_stream_progress(PanelStream *stream)
{
    if (stream->group.size == 1)
        return;
    Flag *mine = &stream->finished[stream->group.team_rank];
    bool may_post = stream->group.leaders != MPI_COMM_NULL;
    for (int64_t ticket = mine->ticket + 1; ticket <= stream->started; ticket++) {
        Slot *slot = slot_of(stream, ticket);
        may_post = may_post && panel_transfer_post(stream, slot);
        if (slot->outstanding > 0)
            panel_transfer_test(stream, slot);
        if (!slot->complete)
            note_completion(stream, slot);
        // A leader has not done with a slot while MPI still sends from it.
        bool sent = stream->group.leaders == MPI_COMM_NULL ||
                    (slot->posted == slot->pieces && slot->outstanding == 0);
        if (ticket <= stream->released && ticket == mine->ticket + 1 && sent) {
            raise_flag(mine, ticket);
            if (stream->group.team_size > 1)
                shared_handover(release_key(stream, ticket));
        }
    }
}

static void pack_piece(PanelStream *stream, Slot *slot, int index)
{
    const PanelShape *shape = &stream->shape;
    const PanelGroup *group = &stream->group;
    const Piece *piece = &slot->piece[index];
    int64_t first = axis_count_below(shape->k, panel_range(shape, slot->step).first);
    View source = view_block(stream->source, 0, first, shape->extent, piece->depth);
    Factor target = piece_factor(shape, slot_data(stream, slot) + piece->offset, piece->depth);
    double begin = clock_now();
    if (target.slivers.data)
        pack_parallel(target.slivers, source, stream->threads);
    else
        view_copy_parallel(target.view, source, stream->threads);
    announce_piece(stream, slot, index, begin);
    slot->timing.blocked += clock_now() - begin;
    if (group->teams < group->size)
        shared_handover(handover_key(stream, slot->ticket, index));
}

void panel_stream_pack(PanelStream *stream)
{
    for (int64_t ticket = stream->released + 1; ticket <= stream->started; ticket++) {
        Slot *slot = slot_of(stream, ticket);
        if (slot->packed)
            continue;
        if (!slot_is_free(stream, slot))
            return;
        pack_piece(stream, slot, piece_of(stream, slot, stream->group.me));
        slot->packed = true;
        panel_stream_progress(stream);
    }
}

static bool may_pack(PanelStream *stream)
{
    for (int64_t ticket = stream->released + 1; ticket <= stream->started; ticket++)
        if (!slot_of(stream, ticket)->packed)
            return slot_is_free(stream, slot_of(stream, ticket));
    return false;
}

// Others may be waiting for this rank's pieces, so it packs and forwards them while it waits.
static void await_flag(PanelStream *stream, Flag *flag, int64_t ticket, uint64_t key,
                       PanelTiming *timing)
{
    PanelStream *partner = stream->partner;
    while (!has_reached(flag, ticket)) {
        panel_stream_pack(stream);
        panel_stream_pack(partner);
        double begin = clock_now();
        polling_begin();
        for (int64_t turn = 0;; turn++) {
            panel_stream_progress(stream);
            panel_stream_progress(partner);
            if (has_reached(flag, ticket) || may_pack(stream) || may_pack(partner))
                break;
            wait_pause(turn);
        }
        polling_end(stream->group.team_size > 1 ? key : 0);
        timing->begin = fmin(timing->begin, begin);
        timing->blocked += clock_now() - begin;
    }
}

static void count_traffic(PanelStream *stream, int owner, int64_t depth)
{
    const PanelGroup *group = &stream->group;
    int64_t bytes = stream->shape.extent * depth * ELEMENTS[stream->shape.type].size;
    bool leads = group->team_rank == 0, from_afar = !in_my_team(group, owner);
    if (owner != group->me)
        *(leads && from_afar ? &stream->mpi_bytes : &stream->shared_bytes) += bytes;
    if (group->team_size == 1 || !(owner == group->me || (leads && from_afar)))
        return;
    for (int member = 0; member < group->size; member++)
        if (member != group->me && in_my_team(group, member))
            shared_traffic(group->members[member].world_rank, bytes);
}

void panel_stream_start(PanelStream *stream, int64_t step)
{
    const PanelShape *shape = &stream->shape;
    int64_t ticket = stream->started + 1, offset = 0;
    PanelTiming timing = {.begin = INFINITY};
    if (stream->group.size > 1)
        await_flag(stream, &stream->finished[stream->group.team_rank], ticket - shape->slots, 0,
                   &timing);
    Slot *slot = slot_of(stream, ticket);
    *slot = (Slot){.ticket = ticket,
                   .step = step,
                   .pieces = panel_pieces(shape, step),
                   .piece = slot->piece,
                   .counts = slot->counts,
                   .offsets = slot->offsets,
                   .gather = MPI_REQUEST_NULL,
                   .timing = timing};
    stream->started = ticket;
    // With one owner, the product reads the operand where it lies.
    slot->complete = stream->group.size == 1;
    slot->packed = slot->complete || piece_of(stream, slot, stream->group.me) >= slot->pieces;
    for (int index = 0; index < slot->pieces && !slot->complete; index++) {
        int owner = owner_of(stream, slot, index);
        int64_t depth = piece_depth(shape, step, owner);
        slot->piece[index] =
            (Piece){offset, piece_bytes(shape, depth), depth, MPI_REQUEST_NULL, 0, 0};
        offset += slot->piece[index].bytes;
        count_traffic(stream, owner, depth);
    }
    panel_stream_pack(stream);
    panel_stream_progress(stream);
}

static void await_piece(PanelStream *stream, Slot *slot, int piece)
{
    // Until the slot is free, the wait is for the team's slowest reader and not for the owner.
    int64_t earlier = slot->ticket - stream->shape.slots;
    for (int member = 0; member < stream->group.team_size; member++)
        await_flag(stream, &stream->finished[member], earlier, release_key(stream, earlier),
                   &slot->timing);
    await_flag(stream, arrival_of(stream, slot, piece), slot->ticket,
               handover_key(stream, slot->ticket, piece), &slot->timing);
}

void panel_stream_complete(PanelStream *stream)
{
    Slot *slot = oldest_slot(stream);
    for (int piece = 0; piece < slot->pieces && !slot->complete; piece++)
        await_piece(stream, slot, piece);
    if (!slot->complete)
        note_completion(stream, slot);
}

static Factor block_of_piece(PanelStream *stream, const Slot *slot, int64_t first, int64_t count)
{
    const PanelShape *shape = &stream->shape;
    Axis theirs = axis_for(shape->k, axis_owner(shape->k, first));
    const Piece *piece = &slot->piece[piece_of(stream, slot, theirs.me)];
    int64_t column = axis_count_below(theirs, first) -
                     axis_count_below(theirs, panel_range(shape, slot->step).first);
    return factor_columns(
        piece_factor(shape, slot_data(stream, slot) + piece->offset, piece->depth), column, count);
}

static Factor merge_pieces(PanelStream *stream, Slot *slot, Range range)
{
    const PanelShape *shape = &stream->shape;
    Factor merged = piece_factor(shape, stream->merged.data, range.end - range.first);
    double begin = clock_now();
    for (int64_t k = range.first, count; k < range.end; k += count) {
        count = min64(range.end - k, shape->k.block - (k - shape->k.offset) % shape->k.block);
        factor_copy(factor_columns(merged, k - range.first, count),
                    block_of_piece(stream, slot, k, count));
    }
    slot->timing.end = clock_now();
    slot->timing.blocked += slot->timing.end - begin;
    return merged;
}

Factor panel_stream_get(PanelStream *stream, Range range)
{
    const PanelShape *shape = &stream->shape;
    int64_t later = (range.first - shape->k.offset) / shape->panel - oldest_slot(stream)->step;
    Slot *slot = slot_of(stream, stream->released + 1 + later);
    Factor factor;
    if (stream->group.size == 1)
        return factor_columns(factor_of(stream->source), range.first - shape->k.offset,
                              range.end - range.first);
    if (shape->merge) {
        panel_stream_complete(stream);
        factor = panel_needs_interleaving(shape)
                     ? merge_pieces(stream, slot, range)
                     : piece_factor(shape, slot_data(stream, slot), range.end - range.first);
    } else {
        await_piece(stream, slot, piece_of(stream, slot, axis_owner(shape->k, range.first)));
        if (!slot->complete)
            note_completion(stream, slot);
        factor = block_of_piece(stream, slot, range.first, range.end - range.first);
    }
    factor.view.conjugate = stream->source.conjugate;
    return factor;
}

Distance panel_stream_distance(const PanelStream *stream, int64_t k)
{
    int owner = axis_owner(stream->shape.k, k);
    if (owner == stream->group.me)
        return DISTANCE_OWN;
    return in_my_team(&stream->group, owner) ? DISTANCE_TEAM : DISTANCE_OTHER_NODE;
}

PanelTiming panel_stream_release(PanelStream *stream)
{
    PanelTiming timing = oldest_slot(stream)->timing;
    stream->released++;
    panel_stream_progress(stream);
    return timing;
}

void panel_stream_drain(PanelStream *stream)
{
    if (stream->group.size > 1)
        await_flag(stream, &stream->finished[stream->group.team_rank], stream->started, 0,
                   &(PanelTiming){0});
}
