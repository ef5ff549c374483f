#include "comm/panels/relay.h"

#include <assert.h>

#include "kernels/matrix/integers.h"

// These bound the requests that MPI has to test at every poll.
enum { MOST_CHUNKS_IN_A_SLOT = 2048, MOST_SENDS = 64, RECEIVES_AHEAD = 64 };

int64_t relay_arrange(Relay *relay, Ring *ring, Route route, Requests *requests, int first_tag,
                      Arena *arena)
{
    route.chunk = clamp64(ring->slot_bytes / MOST_CHUNKS_IN_A_SLOT, route.chunk, LARGEST_MESSAGE) /
                  PIECE_UNIT * PIECE_UNIT;
    *relay = (Relay){.ring = ring, .requests = requests, .route = route, .first_tag = first_tag};
    int64_t chunks = ring->most_pieces + ring->slot_bytes / route.chunk;
    for (int slot = 0; slot < ring->shape.slots; slot++)
        relay->slots[slot] = (SlotRelay){

            .transfers = arena_take(arena, ring->most_pieces * (int64_t)sizeof(Transfer)),
            .receiving = arena_take(arena, chunks * (int64_t)sizeof(int))};
    return ring->shape.slots * (chunks + MOST_SENDS + route.fanout);
}

void relay_reset(Relay *relay)
{
    for (int slot = 0; slot < MAX_SLOTS; slot++)
        relay->slots[slot].step = -1;
}

static int leader_of(const Relay *relay, int group)
{
    const Groups *groups = relay->ring->groups;
    return line_rank(groups->line, groups_member(groups, group % groups->count, 0));
}

// Each transfer has its own tag, since transfers overtake each other. Its chunks stay in order.
static int tag_of(const Relay *relay, const Slot *slot, const Transfer *transfer)
{
    return relay->first_tag +
           OPERANDS * (MAX_SLOTS * transfer->first_piece + (int)(slot - relay->ring->slots));
}

static Range chunk_at(const Transfer *transfer, int index)
{
    return (Range){transfer->offset + min64(transfer->bytes, index * transfer->chunk),
                   transfer->offset + min64(transfer->bytes, (index + 1) * transfer->chunk)};
}

static void open_transfer(Relay *relay, const Slot *slot, Transfer *transfer, int first_piece,
                          int *receiving)
{
    const Ring *ring = relay->ring;
    int root = ring->groups->group_of[owner_of(ring, slot, first_piece)], end = first_piece;
    *transfer = (Transfer){.first_piece = first_piece,
                           .branch = groups_branch(ring->groups, root, relay->route.fanout),
                           .offset = slot->piece[first_piece].offset,
                           .receiving = receiving};
    for (; end < slot->pieces && ring->groups->group_of[owner_of(ring, slot, end)] == root; end++)
        transfer->bytes += slot->piece[end].bytes;
    transfer->pieces = end - first_piece;
    transfer->chunks = (int)ceil_div(transfer->bytes, relay->route.chunk);
    transfer->chunk = round_up(ceil_div(transfer->bytes, max64(transfer->chunks, 1)), PIECE_UNIT);
}

static void post_receives(Relay *relay, const Slot *slot, Transfer *transfer, int ahead)
{
    while (transfer->branch.parent >= 0 &&
           transfer->posted < min64(transfer->chunks, transfer->arrived + ahead)) {
        Range chunk = chunk_at(transfer, transfer->posted);
        transfer->receiving[transfer->posted] = 0;
        requests_receive(relay->requests, slot_data(relay->ring, slot) + chunk.first,
                         chunk.end - chunk.first, leader_of(relay, transfer->branch.parent),
                         tag_of(relay, slot, transfer), &transfer->receiving[transfer->posted++]);
    }
}

static void open_slot(Relay *relay, const Slot *slot, SlotRelay *state)
{
    *state = (SlotRelay){.step = slot->step,
                         .transfers = state->transfers,
                         .receiving = state->receiving,
                         .begin = clock_now()};
    for (int piece = 0, chunks = 0; piece < slot->pieces;) {
        Transfer *transfer = &state->transfers[state->count++];
        open_transfer(relay, slot, transfer, piece, state->receiving + chunks);
        piece += transfer->pieces;
        chunks += transfer->chunks;
    }
}

static void note_arrivals(const Ring *ring, const Slot *slot, Transfer *transfer, double begin)
{
    int end = transfer->first_piece + transfer->pieces, piece = transfer->first_piece;
    if (transfer->branch.parent < 0) {
        while (piece < end && piece_is_here(ring, slot, piece))
            piece++;
        transfer->arrived = piece == end ? transfer->chunks : 0;
        return;
    }
    while (transfer->arrived < transfer->posted && transfer->receiving[transfer->arrived] == 0)
        transfer->arrived++;
    for (; transfer->arrived == transfer->chunks && piece < end; piece++)
        if (!piece_is_here(ring, slot, piece))
            announce_piece(ring, slot, piece, begin);
}

static void forward_chunk(Relay *relay, const Slot *slot, Transfer *transfer, int *sending)
{
    Range chunk = chunk_at(transfer, transfer->forwarded++);
    for (int child = 0; child < transfer->branch.children; child++)
        requests_send(relay->requests, slot_data(relay->ring, slot) + chunk.first,
                      chunk.end - chunk.first,
                      leader_of(relay, transfer->branch.first_child + child),
                      tag_of(relay, slot, transfer), sending);
}

// Only the sends of this step and of earlier ones count towards MOST_SENDS. The receivers of a
// later step may be waiting for this one, so counting that step's sends could deadlock.
static void advance_slot(Relay *relay, const Slot *slot, SlotRelay *state, int earlier_sends)
{
    state->forwarded = true;
    for (Transfer *transfer = state->transfers; transfer < state->transfers + state->count;
         transfer++) {
        if (transfer->arrived < transfer->chunks || transfer->chunks == 0)
            note_arrivals(relay->ring, slot, transfer, state->begin);
        post_receives(relay, slot, transfer, 8 + RECEIVES_AHEAD / state->count);
        while (transfer->forwarded < transfer->arrived &&
               (transfer->branch.children == 0 || earlier_sends + state->sending < MOST_SENDS))
            forward_chunk(relay, slot, transfer, &state->sending);
        state->forwarded &= transfer->forwarded == transfer->chunks;
    }
}

void relay_advance(Relay *relay, Range steps)
{
    int earlier_sends = 0;
    for (int64_t step = steps.first; step < steps.end; step++) {
        const Slot *slot = slot_of(relay->ring, step);
        SlotRelay *state = &relay->slots[slot - relay->ring->slots];
        if (state->step != step) {
            if (!slot_is_free(relay->ring, slot))
                return;
            assert(state->step < step && (state->step < 0 || relay_is_done(relay, state->step)));
            open_slot(relay, slot, state);
        }
        if (!state->forwarded)
            advance_slot(relay, slot, state, earlier_sends);
        earlier_sends += state->sending;
    }
}

bool relay_is_done(const Relay *relay, int64_t step)
{
    const SlotRelay *state = &relay->slots[step % relay->ring->shape.slots];
    return state->step == step && state->forwarded && state->sending == 0;
}
