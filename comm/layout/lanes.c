#include "comm/layout/lanes.h"

#include "comm/ranks/failure.h"

enum { CHUNK_BYTES = 256 << 10, LONG_CHUNKS = 2 };

void lanes_arrange(Lanes *lanes, int ranks, const int64_t rows[WAYS], const int64_t bytes[WAYS],
                   Arena *arena)
{
    lanes->count = WAYS * (int)clamp64(ranks - 1, 1, MOST_LANES);
    for (int index = 0; index < lanes->count; index++) {
        int way = index % WAYS;
        lanes->lanes[index] =
            (Lane){.way = way,
                   .runs = arena_take(arena, overlap_runs_bytes(rows[way])),
                   .buffers = arena_take(arena, min64(bytes[way], LONG_CHUNKS * CHUNK_BYTES))};
    }
    requests_arrange(&lanes->requests, MPI_COMM_NULL, lanes->count * MOST_CHUNKS, arena);
}

void lanes_begin(Lanes *lanes, const Move *move, bool eager)
{
    lanes->move = move;
    lanes->requests.comm = move->courier->world->comm;
    lanes->chunks = eager ? MOST_CHUNKS : LONG_CHUNKS;
    lanes->chunk = (eager ? EAGER_BYTES : CHUNK_BYTES) / ELEMENTS[move->to.view.type].size;
    for (int way = 0; way < WAYS; way++)
        lanes->distances[way] = peers_next(&move->peers[way], 0);
}

static char *buffer_of(const Lanes *lanes, const Lane *lane, int64_t chunk)
{
    return lane->buffers +
           chunk % lanes->chunks * lanes->chunk * ELEMENTS[lanes->move->to.view.type].size;
}

// False when there are no more peers.
static bool take_peer(Lanes *lanes, Lane *lane)
{
    const Move *move = lanes->move;
    const Peers *peers = &move->peers[lane->way];
    int *distance = &lanes->distances[lane->way];
    do {
        if (*distance == 0)
            return false;
        lane->peer = peers_rank(peers, lane->distance = *distance);
        *distance = peers_next(peers, *distance);
    } while (courier_shares_with(move->courier, lane->peer));
    lane->overlap = move_overlap(move, lane->way, lane->peer, lane->runs);
    lane->unposted = lane->overlap.left;
    lane->posted = lane->finished = 0;
    return true;
}

static void post_chunk(Lanes *lanes, Lane *lane)
{
    const Move *move = lanes->move;
    int64_t count = min64(lanes->chunk, lane->unposted);
    int64_t bytes = count * ELEMENTS[move->to.view.type].size;
    char *buffer = buffer_of(lanes, lane, lane->posted);
    int *pending = &lane->pending[lane->posted++ % lanes->chunks];
    lane->unposted -= count;
    if (lane->way == RECEIVES) {
        requests_receive(&lanes->requests, buffer, bytes, lane->peer, REDISTRIBUTE_TAG, pending);
        return;
    }
    overlap_collect(&lane->overlap, move->from.view, buffer, count, move->courier->threads);
    requests_send(&lanes->requests, buffer, bytes, lane->peer, REDISTRIBUTE_TAG, pending);
    *move->courier->network_bytes += bytes;
}

static void advance(Lanes *lanes, Lane *lane, bool may_place)
{
    const Move *move = lanes->move;
    for (; (may_place || lane->way == SENDS) && lane->finished < lane->posted &&
           !lane->pending[lane->finished % lanes->chunks];
         lane->finished++)
        if (lane->way == RECEIVES)
            overlap_place(&lane->overlap, move->to.view, &move->update,
                          buffer_of(lanes, lane, lane->finished),
                          min64(lanes->chunk, lane->overlap.left), move->courier->threads);
    do {
        while (lane->unposted > 0 && lane->posted < lane->finished + lanes->chunks)
            post_chunk(lanes, lane);
    } while (lane->finished == lane->posted && take_peer(lanes, lane));
}

static Lane *nearest_receiver(Lanes *lanes)
{
    Lane *nearest = NULL;
    for (Lane *lane = lanes->lanes + RECEIVES; lane < lanes->lanes + lanes->count; lane += WAYS)
        if (lane->finished < lane->posted && (!nearest || lane->distance < nearest->distance))
            nearest = lane;
    return nearest;
}

bool lanes_advance(Lanes *lanes, bool in_order, bool holds_back)
{
    for (int index = 0; index < lanes->count; index++)
        advance(lanes, &lanes->lanes[index], !in_order && !holds_back);
    for (Lane *lane; !holds_back && (lane = nearest_receiver(lanes)) &&
                     !lane->pending[lane->finished % lanes->chunks];)
        advance(lanes, lane, true);
    return lanes->requests.count > 0 || nearest_receiver(lanes);
}
