#include "comm/panels/broadcast.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "comm/panels/slot.h"
#include "kernels/matrix/integers.h"

enum { RELEASE_KEY = -1 };

int64_t broadcast_arrange(Broadcast *broadcast, const PanelShape *shape, const Groups *groups,
                          Route route, Requests *requests, Operand operand, Arena *arena)
{
    Ring *ring = &broadcast->ring;
    *broadcast = (Broadcast){.ring = {.shape = *shape,
                                      .groups = groups,
                                      .group_size = groups_size(groups, groups_mine(groups))},
                             .travels = panel_travels(shape),
                             .place = groups_place(groups, groups->line.me),
                             .requests = requests};
    if (!broadcast->travels)
        return 0;
    ring->most_pieces = panel_most_pieces(shape);
    ring->slot_bytes = panel_slot_bytes(shape);
    ring->shape.slots = (int)clamp64(panel_steps(shape), 1, shape->slots);
    for (int slot = 0; slot < ring->shape.slots; slot++)
        ring->slots[slot].piece = arena_take(arena, ring->most_pieces * (int64_t)sizeof(Piece));
    broadcast->merged =
        arena_take(arena, interleaves_in_ring(ring) ? 0 : panel_private_bytes(shape));
    broadcast->relays = broadcast->place == 0 && groups->count > 1;
    return broadcast->relays ? relay_arrange(&broadcast->relay, ring, route, requests,
                                             FIRST_MULTIPLY_TAG + (int)operand, arena)
                             : 0;
}

void broadcast_arrange_ring(Broadcast *broadcast, Arena *arena)
{
    Ring *ring = &broadcast->ring;
    if (!broadcast->travels)
        return;
    int64_t arrivals = (int64_t)ring->shape.slots * ring->most_pieces;
    int64_t flag_bytes = (arrivals + ring->group_size) * (int64_t)sizeof(Flag);
    ring->arrived = arena_take(arena, flag_bytes);
    ring->finished = ring->arrived ? ring->arrived + arrivals : NULL;
    ring->data = arena_take(arena, panel_ring_bytes(&ring->shape));
}

void broadcast_reset(Broadcast *broadcast)
{
    Ring *ring = &broadcast->ring;
    broadcast->started = broadcast->released = broadcast->finished = 0;
    broadcast->mpi_bytes = broadcast->shared_bytes = 0;
    relay_reset(&broadcast->relay);
    if (broadcast->travels && broadcast->place == 0)
        memset(ring->arrived, 0,
               (size_t)(ring->finished + ring->group_size - ring->arrived) * sizeof(Flag));
}

void broadcast_begin(Broadcast *broadcast, const World *world, View source, Broadcast *partner,
                     int threads)
{
    Line line = broadcast->ring.groups->line;
    assert(broadcast->started == 0);
    broadcast->world = world;
    broadcast->source = source;
    broadcast->partner = partner;
    broadcast->threads = threads;
    broadcast->key =
        key_mix(key_mix(world->multiplies, (uint64_t)line.first), (uint64_t)line.stride);
}

static uint64_t handover_key(const Broadcast *broadcast, int64_t step, int64_t what)
{
    return key_mix(key_mix(broadcast->key, (uint64_t)step), (uint64_t)what);
}

static uint64_t release_key(const Broadcast *broadcast, int64_t step)
{
    return handover_key(broadcast, step, RELEASE_KEY - groups_mine(broadcast->ring.groups));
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

void broadcast_progress(Broadcast *broadcast)
{
    Ring *ring = &broadcast->ring;
    if (broadcast->relays)
        relay_advance(&broadcast->relay, (Range){broadcast->finished, broadcast->started});
    // A leader has not finished a step while MPI still sends from its slot.
    for (; broadcast->finished < broadcast->released &&
           (!broadcast->relays || relay_is_done(&broadcast->relay, broadcast->finished));
         broadcast->finished++) {
        mark_passed(&ring->finished[broadcast->place], broadcast->finished);
        if (ring->group_size > 1)
            shared_handover(release_key(broadcast, broadcast->finished));
    }
}

static void pack_piece(Broadcast *broadcast, Slot *slot, int index)
{
    const Ring *ring = &broadcast->ring;
    assert(slot_is_free(ring, slot));
    double begin = clock_now();
    slot_fill(ring, slot, index, broadcast->source, broadcast->header, broadcast->threads);
    announce_piece(ring, slot, index, begin);
    slot->timing.blocked += clock_now() - begin;
    if (ring->groups->count < ring->shape.k.owners)
        shared_handover(handover_key(broadcast, slot->step, index));
}

// Returns the oldest slot that lacks this rank's piece, or NULL if there is none or it is not free.
static Slot *slot_to_pack(Broadcast *broadcast)
{
    for (int64_t step = broadcast->released; step < broadcast->started; step++) {
        Slot *slot = slot_of(&broadcast->ring, step);
        if (!slot->packed)
            return slot_is_free(&broadcast->ring, slot) ? slot : NULL;
    }
    return NULL;
}

void broadcast_pack(Broadcast *broadcast)
{
    for (Slot *slot; (slot = slot_to_pack(broadcast));) {
        pack_piece(broadcast, slot, piece_of(&broadcast->ring, slot, broadcast->ring.shape.k.me));
        slot->packed = true;
        requests_poll(broadcast->requests);
        broadcast_progress(broadcast);
    }
}

// Others may be waiting for this rank's pieces, so it packs and forwards them while it waits.
static void await_flag(Broadcast *broadcast, Flag *flag, int64_t step, uint64_t key,
                       PanelTiming *timing)
{
    Broadcast *partner = broadcast->partner;
    while (!has_passed(flag, step)) {
        broadcast_pack(broadcast);
        broadcast_pack(partner);
        double begin = clock_now();
        polling_begin();
        for (int64_t turn = 0;; turn++) {
            requests_poll(broadcast->requests);
            broadcast_progress(broadcast);
            broadcast_progress(partner);
            if (has_passed(flag, step) || slot_to_pack(broadcast) || slot_to_pack(partner))
                break;
            wait_pause(turn);
        }
        polling_end(broadcast->ring.group_size > 1 ? key : 0);
        timing->begin = fmin(timing->begin, begin);
        timing->blocked += clock_now() - begin;
    }
}

static void count_traffic(Broadcast *broadcast, int owner, const Piece *piece)
{
    const Ring *ring = &broadcast->ring;
    const Groups *groups = ring->groups;
    int64_t bytes = piece->extent * piece->depth * ELEMENTS[ring->shape.type].size +
                    (piece->offset == 0) * ring->shape.header_bytes;
    bool mine = owner == groups->line.me,
         fetches = broadcast->place == 0 && !in_my_group(ring, owner);
    if (!mine)
        *(fetches ? &broadcast->mpi_bytes : &broadcast->shared_bytes) += bytes;
    for (int member = 0; member < ring->group_size && (mine || fetches); member++)
        if (member != broadcast->place)
            shared_traffic(
                world_name(
                    broadcast->world,
                    line_rank(groups->line, groups_member(groups, groups_mine(groups), member))),
                bytes);
}

static void open_slot(Broadcast *broadcast, int64_t step)
{
    Ring *ring = &broadcast->ring;
    const PanelShape *shape = &ring->shape;
    Slot *slot = slot_of(ring, step);
    *slot = (Slot){.step = step,
                   .first_owner =
                       shape->makers ? broadcast->first_maker : panel_first_owner(shape, step),
                   .pieces = shape->makers ? shape->makers : panel_pieces(shape, step),
                   .piece = slot->piece,
                   .timing = {.begin = INFINITY}};
    slot->packed = piece_of(ring, slot, shape->k.me) >= slot->pieces;
    for (int64_t index = 0, offset = 0; index < slot->pieces; index++) {
        int owner = owner_of(ring, slot, (int)index);
        int64_t depth = shape->makers ? broadcast->source.cols : piece_depth(shape, step, owner);
        int64_t extent =
            shape->makers ? range_length(range_share(broadcast->published_extent,
                                                     panel_share_unit(shape), slot->pieces, index))
                          : shape->extent;
        slot->piece[index] =
            (Piece){offset, piece_bytes(shape, extent, depth) + (index == 0) * shape->header_bytes,
                    extent, depth};
        offset += slot->piece[index].bytes;
        assert(offset <= ring->slot_bytes);
        count_traffic(broadcast, owner, &slot->piece[index]);
    }
}

void broadcast_start(Broadcast *broadcast, int64_t end)
{
    Ring *ring = &broadcast->ring;
    while (broadcast->travels && broadcast->started < min64(end, panel_steps(&ring->shape))) {
        int64_t step = broadcast->started, earlier = step - ring->shape.slots;
        PanelTiming wait = {.begin = INFINITY};
        assert(earlier < broadcast->released);
        await_flag(broadcast, &ring->finished[broadcast->place], earlier, 0, &wait);
        open_slot(broadcast, step);
        slot_of(ring, step)->timing = wait;
        broadcast->started++;
        broadcast_pack(broadcast);
        broadcast_progress(broadcast);
    }
}

void broadcast_publish(Broadcast *broadcast, View share, int64_t extent, int first_maker)
{
    assert(broadcast->started == 0 || slot_of(&broadcast->ring, broadcast->started - 1)->packed);
    broadcast->source = share;
    broadcast->published_extent = extent;
    broadcast->first_maker = first_maker;
    broadcast_start(broadcast, broadcast->started + 1);
}

static void await_piece(Broadcast *broadcast, Slot *slot, int piece)
{
    // Until the slot is free, the wait is for the group's slowest reader and not for the owner.
    Ring *ring = &broadcast->ring;
    int64_t earlier = slot->step - ring->shape.slots;
    for (int member = 0; member < ring->group_size && !piece_is_here(ring, slot, piece); member++)
        await_flag(broadcast, &ring->finished[member], earlier, release_key(broadcast, earlier),
                   &slot->timing);
    await_flag(broadcast, arrival_of(ring, slot, piece), slot->step,
               handover_key(broadcast, slot->step, piece), &slot->timing);
}

void broadcast_complete(Broadcast *broadcast, int64_t step)
{
    if (!broadcast->travels)
        return;
    Slot *slot = slot_of(&broadcast->ring, step);
    for (int piece = 0; piece < slot->pieces && !slot->complete; piece++)
        await_piece(broadcast, slot, piece);
    if (!slot->complete)
        note_completion(&broadcast->ring, slot);
}

static Panel merged_panel(Broadcast *broadcast, Slot *slot)
{
    const Ring *ring = &broadcast->ring;
    const PanelShape *shape = &ring->shape;
    broadcast_complete(broadcast, slot->step);
    if (!panel_needs_interleaving(shape) || interleaves_in_ring(ring))
        return slot_panel(ring, slot, slot_data(ring, slot));
    Panel merged =
        slot_panel(ring, slot, broadcast->merged + slot->step % shape->held * ring->slot_bytes);
    if (slot->merged)
        return merged;
    double begin = clock_now();
    slot_interleave(ring, slot, merged, broadcast->threads);
    slot->merged = true;
    slot->timing.end = clock_now();
    slot->timing.blocked += slot->timing.end - begin;
    return merged;
}

Panel broadcast_get(Broadcast *broadcast, Range range)
{
    Ring *ring = &broadcast->ring;
    // With one owner, the product reads the operand where it lies.
    if (!broadcast->travels)
        return panel_columns(panel_of(broadcast->source), range.first, range.end - range.first);
    Slot *slot = slot_of(ring, range.first / ring->shape.panel);
    Panel panel;
    assert(slot->step == range.first / ring->shape.panel);
    if (ring->shape.merge) {
        panel = merged_panel(broadcast, slot);
    } else {
        await_piece(broadcast, slot, piece_of(ring, slot, axis_owner(ring->shape.k, range.first)));
        panel = slot_block(ring, slot, range.first, range.end - range.first);
    }
    panel.view.conjugate = broadcast->source.conjugate;
    return panel;
}

Panel broadcast_get_published(Broadcast *broadcast, int64_t step)
{
    Slot *slot = slot_of(&broadcast->ring, step);
    const PanelShape *shape = &broadcast->ring.shape;
    int64_t extent = 0;
    broadcast_complete(broadcast, step);
    for (int piece = 0; piece < slot->pieces; piece++)
        extent += slot->piece[piece].extent;
    return piece_panel(shape, slot_data(&broadcast->ring, slot) + shape->header_bytes, extent,
                       slot->piece[0].depth);
}

char *broadcast_get_header(Broadcast *broadcast, int64_t step)
{
    Slot *slot = slot_of(&broadcast->ring, step);
    await_piece(broadcast, slot, 0);
    return slot_data(&broadcast->ring, slot);
}

Distance broadcast_distance(const Broadcast *broadcast, int64_t k)
{
    int owner = axis_owner(broadcast->ring.shape.k, k);
    if (owner == broadcast->ring.shape.k.me)
        return DISTANCE_OWN;
    return in_my_group(&broadcast->ring, owner) ? DISTANCE_NODE : DISTANCE_OTHER_NODE;
}

PanelTiming broadcast_release(Broadcast *broadcast)
{
    if (!broadcast->travels)
        return (PanelTiming){0};
    broadcast_complete(broadcast, broadcast->released);
    PanelTiming timing = slot_of(&broadcast->ring, broadcast->released++)->timing;
    broadcast_progress(broadcast);
    return timing;
}

void broadcast_end(Broadcast *broadcast)
{
    assert(broadcast->released == broadcast->started);
    // Only a relaying leader has sends to wait for. Any other rank must not look at its flag, which
    // the leader may have cleared for the next multiply.
    if (broadcast->relays)
        await_flag(broadcast, &broadcast->ring.finished[broadcast->place], broadcast->started - 1,
                   0, &(PanelTiming){0});
}

void broadcast_await_readers(Broadcast *broadcast)
{
    Ring *ring = &broadcast->ring;
    for (int member = 1;
         member < ring->group_size && broadcast->place == 0 && broadcast->started > 0; member++) {
        polling_begin();
        for (int64_t turn = 0; !has_passed(&ring->finished[member], broadcast->started - 1); turn++)
            wait_pause(turn);
        polling_end(0);
    }
    broadcast->started = 0;
}
