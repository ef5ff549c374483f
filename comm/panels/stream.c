#include "comm/panels/stream.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "comm/ranks/world.h"
#include "kernels/matrix/integers.h"
#include "kernels/product/pack.h"

enum { RELEASE_KEY = -1 };

int64_t stream_arrange(PanelStream *stream, const PanelShape *shape, const Teams *teams,
                       Route route, Mail *mail, Operand operand, Arena *arena)
{
    Ring *ring = &stream->ring;
    *stream = (PanelStream){
        .ring = {.shape = *shape, .teams = teams, .mates = teams_size(teams, teams_mine(teams))},
        .travels = shape->k.owners > 1 && shape->slots > 0,
        .place = teams_place(teams, teams->line.me),
        .mail = mail};
    if (!stream->travels)
        return 0;
    ring->most_pieces = panel_most_pieces(shape);
    ring->slot_bytes = panel_slot_bytes(shape);
    ring->shape.slots = (int)clamp64(panel_steps(shape), 1, shape->slots);
    for (int slot = 0; slot < ring->shape.slots; slot++)
        ring->slots[slot].piece = arena_take(arena, ring->most_pieces * (int64_t)sizeof(Piece));
    stream->merged = arena_take(arena, panel_private_bytes(shape));
    stream->relays = stream->place == 0 && teams->count > 1;
    return stream->relays ? relay_arrange(&stream->relay, ring, route, mail,
                                          FIRST_MULTIPLY_TAG + (int)operand, arena)
                          : 0;
}

void stream_arrange_ring(PanelStream *stream, Arena *arena)
{
    Ring *ring = &stream->ring;
    if (!stream->travels)
        return;
    int64_t arrivals = (int64_t)ring->shape.slots * ring->most_pieces;
    int64_t flag_bytes = (arrivals + ring->mates) * (int64_t)sizeof(Flag);
    ring->arrived = arena_take(arena, flag_bytes);
    ring->finished = ring->arrived ? ring->arrived + arrivals : NULL;
    ring->data = arena_take(arena, panel_ring_bytes(&ring->shape));
    if (ring->arrived && stream->place == 0)
        memset(ring->arrived, 0, (size_t)flag_bytes);
}

void stream_begin(PanelStream *stream, View source, PanelStream *partner, int threads,
                  uint64_t serial)
{
    Line line = stream->ring.teams->line;
    stream->source = source;
    stream->partner = partner;
    stream->threads = threads;
    stream->key = key_mix(key_mix(serial, (uint64_t)line.first), (uint64_t)line.stride);
}

static uint64_t handover_key(const PanelStream *stream, int64_t step, int64_t what)
{
    return key_mix(key_mix(stream->key, (uint64_t)step), (uint64_t)what);
}

static uint64_t release_key(const PanelStream *stream, int64_t step)
{
    return handover_key(stream, step, RELEASE_KEY - teams_mine(stream->ring.teams));
}

static void note_completion(const Ring *ring, Slot *slot)
{
    for (int piece = 0; piece < slot->pieces; piece++)
        if (!piece_is_here(ring, slot, piece))
            return;
    slot->complete = true;
    for (int piece = 0; piece < slot->pieces; piece++) {
        slot->timing.begin = fmin(slot->timing.begin, arrival_of(ring, slot, piece)->begin);
        slot->timing.end = fmax(slot->timing.end, arrival_of(ring, slot, piece)->end);
    }
}

void stream_progress(PanelStream *stream)
{
    Ring *ring = &stream->ring;
    if (stream->relays)
        relay_advance(&stream->relay, (Range){stream->finished, stream->started});
    // A leader has not done with a slot while MPI still sends from it.
    for (; stream->finished < stream->released &&
           (!stream->relays || relay_is_done(&stream->relay, stream->finished));
         stream->finished++) {
        mark_passed(&ring->finished[stream->place], stream->finished);
        if (ring->mates > 1)
            shared_handover(release_key(stream, stream->finished));
    }
}

static void pack_piece(PanelStream *stream, Slot *slot, int index)
{
    const Ring *ring = &stream->ring;
    const PanelShape *shape = &ring->shape;
    const Piece *piece = &slot->piece[index];
    int64_t first = axis_count_below(shape->k, panel_range(shape, slot->step).first);
    View source = view_block(stream->source, 0, first, shape->extent, piece->depth);
    Factor target = piece_factor(shape, slot_data(ring, slot) + piece->offset, piece->depth);
    double begin = clock_now();
    if (target.slivers.data)
        pack_parallel(target.slivers, source, stream->threads);
    else
        view_copy_parallel(target.view, source, stream->threads);
    announce_piece(ring, slot, index, begin);
    slot->timing.blocked += clock_now() - begin;
    if (ring->teams->count < shape->k.owners)
        shared_handover(handover_key(stream, slot->step, index));
}

// The oldest slot that lacks this rank's piece, if it is free.
static Slot *slot_to_pack(PanelStream *stream)
{
    for (int64_t step = stream->released; step < stream->started; step++) {
        Slot *slot = slot_of(&stream->ring, step);
        if (!slot->packed)
            return slot_is_free(&stream->ring, slot) ? slot : NULL;
    }
    return NULL;
}

void stream_pack(PanelStream *stream)
{
    for (Slot *slot; (slot = slot_to_pack(stream));) {
        pack_piece(stream, slot, piece_of(&stream->ring, slot, stream->ring.shape.k.me));
        slot->packed = true;
        mail_poll(stream->mail);
        stream_progress(stream);
    }
}

// Others may be waiting for this rank's pieces, so it packs and forwards them while it waits.
static void await_flag(PanelStream *stream, Flag *flag, int64_t step, uint64_t key,
                       PanelTiming *timing)
{
    PanelStream *partner = stream->partner;
    while (!has_passed(flag, step)) {
        stream_pack(stream);
        stream_pack(partner);
        double begin = clock_now();
        polling_begin();
        for (int64_t turn = 0;; turn++) {
            mail_poll(stream->mail);
            stream_progress(stream);
            stream_progress(partner);
            if (has_passed(flag, step) || slot_to_pack(stream) || slot_to_pack(partner))
                break;
            wait_pause(turn);
        }
        polling_end(stream->ring.mates > 1 ? key : 0);
        timing->begin = fmin(timing->begin, begin);
        timing->blocked += clock_now() - begin;
    }
}

static void count_traffic(PanelStream *stream, int owner, int64_t depth)
{
    const Ring *ring = &stream->ring;
    const Teams *teams = ring->teams;
    int64_t bytes = ring->shape.extent * depth * ELEMENTS[ring->shape.type].size;
    bool mine = owner == teams->line.me, fetches = stream->place == 0 && !in_my_team(ring, owner);
    if (!mine)
        *(fetches ? &stream->mpi_bytes : &stream->shared_bytes) += bytes;
    for (int mate = 0; mate < ring->mates && (mine || fetches); mate++)
        if (mate != stream->place)
            shared_traffic(line_rank(teams->line, teams_member(teams, teams_mine(teams), mate)),
                           bytes);
}

static void open_slot(PanelStream *stream, int64_t step)
{
    Ring *ring = &stream->ring;
    const PanelShape *shape = &ring->shape;
    Slot *slot = slot_of(ring, step);
    *slot = (Slot){.step = step,
                   .first_owner = panel_first_owner(shape, step),
                   .pieces = panel_pieces(shape, step),
                   .piece = slot->piece,
                   .timing = {.begin = INFINITY}};
    slot->packed = piece_of(ring, slot, shape->k.me) >= slot->pieces;
    for (int64_t index = 0, offset = 0; index < slot->pieces; index++) {
        int owner = owner_of(ring, slot, (int)index);
        int64_t depth = piece_depth(shape, step, owner);
        slot->piece[index] = (Piece){offset, piece_bytes(shape, depth), depth};
        offset += slot->piece[index].bytes;
        assert(offset <= ring->slot_bytes);
        count_traffic(stream, owner, depth);
    }
}

void stream_start(PanelStream *stream, int64_t end)
{
    Ring *ring = &stream->ring;
    while (stream->travels && stream->started < min64(end, panel_steps(&ring->shape))) {
        int64_t step = stream->started, earlier = step - ring->shape.slots;
        PanelTiming wait = {.begin = INFINITY};
        assert(earlier < stream->released);
        await_flag(stream, &ring->finished[stream->place], earlier, 0, &wait);
        open_slot(stream, step);
        slot_of(ring, step)->timing = wait;
        stream->started++;
        stream_pack(stream);
        stream_progress(stream);
    }
}

static void await_piece(PanelStream *stream, Slot *slot, int piece)
{
    // Until the slot is free, the wait is for the team's slowest reader and not for the owner.
    Ring *ring = &stream->ring;
    int64_t earlier = slot->step - ring->shape.slots;
    for (int mate = 0; mate < ring->mates && !piece_is_here(ring, slot, piece); mate++)
        await_flag(stream, &ring->finished[mate], earlier, release_key(stream, earlier),
                   &slot->timing);
    await_flag(stream, arrival_of(ring, slot, piece), slot->step,
               handover_key(stream, slot->step, piece), &slot->timing);
}

void stream_complete(PanelStream *stream, int64_t step)
{
    if (!stream->travels)
        return;
    Slot *slot = slot_of(&stream->ring, step);
    for (int piece = 0; piece < slot->pieces && !slot->complete; piece++)
        await_piece(stream, slot, piece);
    if (!slot->complete)
        note_completion(&stream->ring, slot);
}

static Factor block_of_piece(const Ring *ring, const Slot *slot, int64_t first, int64_t count)
{
    const PanelShape *shape = &ring->shape;
    Axis theirs = axis_for(shape->k, axis_owner(shape->k, first));
    const Piece *piece = &slot->piece[piece_of(ring, slot, theirs.me)];
    int64_t column = axis_count_below(theirs, first) -
                     axis_count_below(theirs, panel_range(shape, slot->step).first);
    return factor_columns(piece_factor(shape, slot_data(ring, slot) + piece->offset, piece->depth),
                          column, count);
}

static Factor merged_panel(PanelStream *stream, Slot *slot, Range range)
{
    const Ring *ring = &stream->ring;
    const PanelShape *shape = &ring->shape;
    stream_complete(stream, slot->step);
    if (!panel_needs_interleaving(shape))
        return piece_factor(shape, slot_data(ring, slot), range.end - range.first);
    Factor merged =
        piece_factor(shape, stream->merged + slot->step % shape->held * ring->slot_bytes,
                     range.end - range.first);
    if (slot->merged)
        return merged;
    double begin = clock_now();
    for (int64_t k = range.first, count; k < range.end; k += count) {
        count = min64(range.end - k, shape->k.block - (k + shape->k.shift) % shape->k.block);
        factor_copy(factor_columns(merged, k - range.first, count),
                    block_of_piece(ring, slot, k, count));
    }
    slot->merged = true;
    slot->timing.end = clock_now();
    slot->timing.blocked += slot->timing.end - begin;
    return merged;
}

Factor stream_get(PanelStream *stream, Range range)
{
    Ring *ring = &stream->ring;
    // With one owner, the product reads the operand where it lies.
    if (!stream->travels)
        return factor_columns(factor_of(stream->source), range.first, range.end - range.first);
    Slot *slot = slot_of(ring, range.first / ring->shape.panel);
    Factor factor;
    assert(slot->step == range.first / ring->shape.panel);
    if (ring->shape.merge) {
        factor = merged_panel(stream, slot, range);
    } else {
        await_piece(stream, slot, piece_of(ring, slot, axis_owner(ring->shape.k, range.first)));
        factor = block_of_piece(ring, slot, range.first, range.end - range.first);
    }
    factor.view.conjugate = stream->source.conjugate;
    return factor;
}

Distance stream_distance(const PanelStream *stream, int64_t k)
{
    int owner = axis_owner(stream->ring.shape.k, k);
    if (owner == stream->ring.shape.k.me)
        return DISTANCE_OWN;
    return in_my_team(&stream->ring, owner) ? DISTANCE_TEAM : DISTANCE_OTHER_NODE;
}

PanelTiming stream_release(PanelStream *stream)
{
    if (!stream->travels)
        return (PanelTiming){0};
    stream_complete(stream, stream->released);
    PanelTiming timing = slot_of(&stream->ring, stream->released++)->timing;
    stream_progress(stream);
    return timing;
}

void stream_drain(PanelStream *stream)
{
    // The ring is in the leader's memory, which its next multiply lays out afresh.
    int64_t last = stream->started - 1;
    for (int mate = 0; mate < stream->ring.mates && stream->travels && stream->place == 0; mate++)
        await_flag(stream, &stream->ring.finished[mate], last,
                   mate > 0 ? release_key(stream, last) : 0, &(PanelTiming){0});
}
