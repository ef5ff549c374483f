#include "comm/panels/relay.h"

#include "kernels/matrix/integers.h"

// These bound the requests that MPI has to test at every poll.
enum { MOST_CHUNKS_IN_A_SLOT = 2048, MOST_SENDS = 64, RECEIVES_AHEAD = 64 };

int64_t relay_arrange(Relay *relay, Ring *ring, Route route, Mail *mail, int first_tag,
                      Arena *arena)
{
    route.chunk = clamp64(ring->slot_bytes / MOST_CHUNKS_IN_A_SLOT, route.chunk, LARGEST_MESSAGE) /
                  PIECE_UNIT * PIECE_UNIT;
    *relay = (Relay){.ring = ring, .mail = mail, .route = route, .first_tag = first_tag};
    int64_t chunks = ring->most_pieces + ring->slot_bytes / route.chunk;
    for (int slot = 0; slot < ring->shape.slots; slot++)
        relay->consignments[slot] =
            (Consignment){.step = -1,
                          .parcels = arena_take(arena, ring->most_pieces * (int64_t)sizeof(Parcel)),
                          .receiving = arena_take(arena, chunks * (int64_t)sizeof(int))};
    return ring->shape.slots * (chunks + MOST_SENDS + route.fanout);
}

static int leader_of(const Relay *relay, int team)
{
    const Teams *teams = relay->ring->teams;
    return line_rank(teams->line, teams_member(teams, team % teams->count, 0));
}

// MPI keeps a parcel's chunks in order, but parcels overtake each other.
static int tag_of(const Relay *relay, const Slot *slot, const Parcel *parcel)
{
    return relay->first_tag +
           OPERANDS * (MAX_SLOTS * parcel->first_piece + (int)(slot - relay->ring->slots));
}

static Range chunk_at(const Parcel *parcel, int index)
{
    return (Range){parcel->offset + min64(parcel->bytes, index * parcel->chunk),
                   parcel->offset + min64(parcel->bytes, (index + 1) * parcel->chunk)};
}

static void open_parcel(Relay *relay, const Slot *slot, Parcel *parcel, int first_piece,
                        int *receiving)
{
    const Ring *ring = relay->ring;
    int root = ring->teams->team_of[owner_of(ring, slot, first_piece)], end = first_piece;
    *parcel = (Parcel){.first_piece = first_piece,
                       .branch = teams_branch(ring->teams, root, relay->route.fanout),
                       .offset = slot->piece[first_piece].offset,
                       .receiving = receiving};
    for (; end < slot->pieces && ring->teams->team_of[owner_of(ring, slot, end)] == root; end++)
        parcel->bytes += slot->piece[end].bytes;
    parcel->pieces = end - first_piece;
    parcel->chunks = (int)ceil_div(parcel->bytes, relay->route.chunk);
    parcel->chunk = round_up(ceil_div(parcel->bytes, max64(parcel->chunks, 1)), PIECE_UNIT);
}

static void post_receives(Relay *relay, const Slot *slot, Parcel *parcel, int ahead)
{
    while (parcel->branch.parent >= 0 &&
           parcel->posted < min64(parcel->chunks, parcel->arrived + ahead)) {
        Range chunk = chunk_at(parcel, parcel->posted);
        parcel->receiving[parcel->posted] = 0;
        mail_receive(relay->mail, slot_data(relay->ring, slot) + chunk.first,
                     chunk.end - chunk.first, leader_of(relay, parcel->branch.parent),
                     tag_of(relay, slot, parcel), &parcel->receiving[parcel->posted++]);
    }
}

static void open_consignment(Relay *relay, const Slot *slot, Consignment *consignment)
{
    *consignment = (Consignment){.step = slot->step,
                                 .parcels = consignment->parcels,
                                 .receiving = consignment->receiving,
                                 .begin = clock_now()};
    for (int piece = 0, chunks = 0; piece < slot->pieces;) {
        Parcel *parcel = &consignment->parcels[consignment->count++];
        open_parcel(relay, slot, parcel, piece, consignment->receiving + chunks);
        piece += parcel->pieces;
        chunks += parcel->chunks;
    }
}

static void note_arrivals(const Ring *ring, const Slot *slot, Parcel *parcel, double begin)
{
    int end = parcel->first_piece + parcel->pieces, piece = parcel->first_piece;
    if (parcel->branch.parent < 0) {
        while (piece < end && piece_is_here(ring, slot, piece))
            piece++;
        parcel->arrived = piece == end ? parcel->chunks : 0;
        return;
    }
    while (parcel->arrived < parcel->posted && parcel->receiving[parcel->arrived] == 0)
        parcel->arrived++;
    for (; parcel->arrived == parcel->chunks && piece < end; piece++)
        if (!piece_is_here(ring, slot, piece))
            announce_piece(ring, slot, piece, begin);
}

static void forward_chunk(Relay *relay, const Slot *slot, Parcel *parcel, int *sending)
{
    Range chunk = chunk_at(parcel, parcel->forwarded++);
    for (int child = 0; child < parcel->branch.children; child++)
        mail_send(relay->mail, slot_data(relay->ring, slot) + chunk.first, chunk.end - chunk.first,
                  leader_of(relay, parcel->branch.first_child + child), tag_of(relay, slot, parcel),
                  sending);
}

// The sends of later steps do not count against an earlier one: their receivers may be waiting for
// it.
static void advance_consignment(Relay *relay, const Slot *slot, Consignment *consignment,
                                int earlier_sends)
{
    consignment->forwarded = true;
    for (Parcel *parcel = consignment->parcels; parcel < consignment->parcels + consignment->count;
         parcel++) {
        if (parcel->arrived < parcel->chunks || parcel->chunks == 0)
            note_arrivals(relay->ring, slot, parcel, consignment->begin);
        post_receives(relay, slot, parcel, 8 + RECEIVES_AHEAD / consignment->count);
        while (parcel->forwarded < parcel->arrived &&
               (parcel->branch.children == 0 || earlier_sends + consignment->sending < MOST_SENDS))
            forward_chunk(relay, slot, parcel, &consignment->sending);
        consignment->forwarded &= parcel->forwarded == parcel->chunks;
    }
}

void relay_advance(Relay *relay, Range steps)
{
    int earlier_sends = 0;
    for (int64_t step = steps.first; step < steps.end; step++) {
        const Slot *slot = slot_of(relay->ring, step);
        Consignment *consignment = &relay->consignments[slot - relay->ring->slots];
        if (consignment->step != step) {
            if (!slot_is_free(relay->ring, slot))
                return;
            open_consignment(relay, slot, consignment);
        }
        if (!consignment->forwarded)
            advance_consignment(relay, slot, consignment, earlier_sends);
        earlier_sends += consignment->sending;
    }
}

bool relay_is_done(const Relay *relay, int64_t step)
{
    const Consignment *consignment = &relay->consignments[step % relay->ring->shape.slots];
    return consignment->step == step && consignment->forwarded && consignment->sending == 0;
}
