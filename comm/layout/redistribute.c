// Each rank sends to the rank d after it and receives from the one d before, for every d. Lanes
// take the distances in turn, so that several messages are in flight each way.
#include "comm/layout/redistribute.h"

#include <assert.h>
#include <math.h>

#include "comm/ranks/requests.h"
#include "kernels/matrix/integers.h"
#include "kernels/matrix/overlap.h"

enum { MOST_LANES = 4, CHUNK_BYTES = 256 << 10, LONG_CHUNKS = 2, MOST_CHUNKS = 32 };

typedef struct {
    bool sends;
    int distance, peer;
    Overlap overlap;
    int64_t unposted;         // entries
    int64_t posted, finished; // chunks
    int pending[MOST_CHUNKS];
    RowRun *runs;
    char *buffers;
} Lane;

typedef struct {
    const World *world;
    Matrix to, from;
    double keep;
    Requests requests;
    int lanes_each_way, chunks;
    int64_t chunk, sent_bytes; // a chunk is in entries
    Lane lanes[2 * MOST_LANES];
} Move;

// Each way: the most rows of a part, and the bytes of a lane's buffers.
static void arrange(Move *move, int ranks, const int64_t runs_bytes[2],
                    const int64_t buffer_bytes[2], Arena *arena)
{
    move->lanes_each_way = (int)clamp64(ranks - 1, 1, MOST_LANES);
    for (int index = 0; index < 2 * move->lanes_each_way; index++) {
        bool sends = index % 2;
        move->lanes[index] = (Lane){.sends = sends,
                                    .distance = 1 + index / 2 - move->lanes_each_way,
                                    .runs = arena_take(arena, runs_bytes[sends]),
                                    .buffers = arena_take(arena, buffer_bytes[sends])};
    }
    requests_arrange(&move->requests, move->world ? move->world->comm : MPI_COMM_NULL,
                     2 * move->lanes_each_way * MOST_CHUNKS, arena);
}

int64_t redistribute_bytes(int ranks, double bytes)
{
    int64_t runs = (int64_t)fmin(bytes / sizeof(float), OVERLAP_BAND) * (int64_t)sizeof(RowRun);
    int64_t buffers = (int64_t)fmin(bytes, LONG_CHUNKS * CHUNK_BYTES);
    Arena sizes = {0};
    arrange(&(Move){0}, ranks, (int64_t[]){runs, runs}, (int64_t[]){buffers, buffers}, &sizes);
    return sizes.used;
}

static char *buffer_of(const Move *move, const Lane *lane, int64_t chunk)
{
    return lane->buffers + chunk % move->chunks * move->chunk * ELEMENTS[move->to.view.type].size;
}

// False when the lane has no more peers.
static bool next_peer(const Move *move, Lane *lane)
{
    int rank = move->world->rank, ranks = move->world->size;
    if (lane->distance + move->lanes_each_way >= ranks)
        return false;
    lane->distance += move->lanes_each_way;
    lane->peer = (rank + (lane->sends ? lane->distance : ranks - lane->distance)) % ranks;
    lane->overlap = overlap_begin(
        lane->sends ? move->from.part : move->to.part,
        layout_part(lane->sends ? &move->to.layout : &move->from.layout, lane->peer), lane->runs);
    lane->unposted = lane->overlap.left;
    lane->posted = lane->finished = 0;
    return true;
}

static void post_chunk(Move *move, Lane *lane)
{
    int64_t count = min64(move->chunk, lane->unposted);
    int64_t bytes = count * ELEMENTS[move->to.view.type].size;
    char *buffer = buffer_of(move, lane, lane->posted);
    int *pending = &lane->pending[lane->posted++ % move->chunks];
    lane->unposted -= count;
    if (!lane->sends) {
        requests_receive(&move->requests, buffer, bytes, lane->peer, REDISTRIBUTE_TAG, pending);
        return;
    }
    overlap_collect(&lane->overlap, move->from.view, buffer, count);
    requests_send(&move->requests, buffer, bytes, lane->peer, REDISTRIBUTE_TAG, pending);
    move->sent_bytes += bytes;
}

static void advance(Move *move, Lane *lane)
{
    do {
        for (; lane->finished < lane->posted && !lane->pending[lane->finished % move->chunks];
             lane->finished++)
            if (!lane->sends)
                overlap_place(&lane->overlap, move->to.view, move->keep,
                              buffer_of(move, lane, lane->finished),
                              min64(move->chunk, lane->overlap.left));
        while (lane->unposted > 0 && lane->posted < lane->finished + move->chunks)
            post_chunk(move, lane);
    } while (lane->finished == lane->posted && next_peer(move, lane));
}

int64_t redistribute(const World *world, Matrix to, double keep, Matrix from, bool eager,
                     char *memory)
{
    assert(to.transposed == from.transposed);
    Move move = {.world = world,
                 .to = to.transposed ? matrix_transposed(&to) : to,
                 .from = to.transposed ? matrix_transposed(&from) : from,
                 .keep = keep,
                 .chunks = eager ? MOST_CHUNKS : LONG_CHUNKS,
                 .chunk = (eager ? EAGER_BYTES : CHUNK_BYTES) / ELEMENTS[to.view.type].size};
    Part new_part = move.to.part;
    Part old_part = move.from.part;
    arrange(&move, world->size,
            (int64_t[]){view_bytes(to.view) ? overlap_runs_bytes(new_part) : 0,
                        view_bytes(from.view) ? overlap_runs_bytes(old_part) : 0},
            (int64_t[]){min64(view_bytes(to.view), LONG_CHUNKS * CHUNK_BYTES),
                        min64(view_bytes(from.view), LONG_CHUNKS * CHUNK_BYTES)},
            &(Arena){memory, 0});
    Overlap own = overlap_begin(new_part, old_part, move.lanes[0].runs);
    overlap_copy(&own, move.to.view, keep, move.from.view);
    for (;; requests_await(&move.requests)) {
        for (int index = 0; index < 2 * move.lanes_each_way; index++)
            advance(&move, &move.lanes[index]);
        if (move.requests.count == 0)
            return move.sent_bytes;
    }
}
