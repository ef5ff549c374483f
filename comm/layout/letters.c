#include "comm/layout/letters.h"

#include "kernels/matrix/simd.h"

// A letter starts with one of these for each rank of the node, which says where its entries are.
typedef struct {
    int32_t offset, entries;
} Passage;

void letters_arrange(Letters *letters, const int64_t rows[WAYS], Arena *arena)
{
    for (int way = 0; way < WAYS; way++)
        letters->ways[way] =
            (Correspondent){.runs = arena_take(arena, overlap_runs_bytes(rows[way]))};
}

// Moves on to the next peer, unless the present one still has entries.
static void find_correspondent(Letters *letters, int way)
{
    const Move *move = letters->move;
    const Peers *peers = &move->peers[way];
    Correspondent *peer = &letters->ways[way];
    while (peer->overlap.left == 0 && (peer->distance = peers_next(peers, peer->distance))) {
        peer->rank = peers_rank(peers, peer->distance);
        if (courier_shares_with(move->courier, peer->rank))
            peer->overlap = move_overlap(move, way, peer->rank, peer->runs);
    }
}

void letters_begin(Letters *letters, const Move *move)
{
    letters->move = move;
    for (int way = 0; way < WAYS && move->courier->outboxes; way++)
        find_correspondent(letters, way);
}

bool letters_write(Letters *letters)
{
    const Move *move = letters->move;
    const Courier *courier = move->courier;
    Outboxes *boxes = courier->outboxes;
    Correspondent *reader = &letters->ways[SENDS];
    char *letter = reader->overlap.left > 0 ? outbox_room(boxes) : NULL;
    if (!letter)
        return false;
    int64_t size = ELEMENTS[move->to.view.type].size, used = boxes->size * (int64_t)sizeof(Passage);
    while (reader->overlap.left > 0 && (used = round_up(used, CACHE_LINE)) < boxes->letter_bytes) {
        int place = courier->world->places[reader->rank];
        int64_t entries = min64(reader->overlap.left, (boxes->letter_bytes - used) / size);
        ((Passage *)letter)[place] = (Passage){(int32_t)used, (int32_t)entries};
        overlap_collect(&reader->overlap, move->from.view, letter + used, entries,
                        courier->threads);
        outbox_address(boxes, place);
        courier_count_shared(courier, reader->rank, entries * size);
        used += entries * size;
        find_correspondent(letters, SENDS);
    }
    outbox_seal(boxes);
    return true;
}

bool letters_read(Letters *letters)
{
    const Move *move = letters->move;
    const Courier *courier = move->courier;
    Correspondent *writer = &letters->ways[RECEIVES];
    int place = courier->world->places[writer->rank];
    const char *letter = writer->overlap.left > 0 ? outbox_letter(courier->outboxes, place) : NULL;
    if (!letter)
        return false;
    Passage mine = ((const Passage *)letter)[courier->world->node_rank];
    overlap_place(&writer->overlap, move->to.view, &move->update, letter + mine.offset,
                  mine.entries, courier->threads);
    outbox_finish(courier->outboxes, place);
    find_correspondent(letters, RECEIVES);
    return true;
}
