// An all-to-all by pairwise exchange: each rank sends to the rank d after it and receives from the
// one d before, for every d. Lanes take the distances in turn, so that several messages are in
// flight each way. A rank receives each entry of its new part at most once, and no indices travel.
#include "comm/layout/redistribute.h"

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
    Line line;
    Matrix to, from;
    Update update;
    Selection selection;
    Requests requests;
    int lanes_each_way, chunks;
    int64_t chunk, sent_bytes; // a chunk is in entries
    Lane lanes[2 * MOST_LANES];
} Move;

// Lays out the lanes. Each array of sizes has that for a receiving lane, then for a sending one.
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
    int64_t runs = (int64_t)fmin(bytes / sizeof(float), OVERLAP_RUNS) * (int64_t)sizeof(RowRun);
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
    int rank = move->line.me, ranks = move->line.size;
    if (lane->distance + move->lanes_each_way >= ranks)
        return false;
    lane->distance += move->lanes_each_way;
    lane->peer = line_rank(
        move->line, (rank + (lane->sends ? lane->distance : ranks - lane->distance)) % ranks);
    lane->overlap = overlap_begin(lane->sends ? move->from.part : move->to.part,
                                  matrix_part(lane->sends ? &move->to : &move->from, lane->peer),
                                  move->selection, lane->runs);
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
                overlap_place(&lane->overlap, move->to.view, &move->update,
                              buffer_of(move, lane, lane->finished),
                              min64(move->chunk, lane->overlap.left));
        while (lane->unposted > 0 && lane->posted < lane->finished + move->chunks)
            post_chunk(move, lane);
    } while (lane->finished == lane->posted && next_peer(move, lane));
}

static void advance_lanes(Move *move)
{
    for (int index = 0; index < 2 * move->lanes_each_way; index++)
        advance(move, &move->lanes[index]);
}

int64_t redistribute(const Mover *mover, const Matrix *to, Scalar keep, Scalar weight,
                     const Matrix *from)
{
    Move move = {.world = mover->world,
                 .line = mover->line,
                 .to = from->transposed ? matrix_transposed(to) : *to,
                 .from = from->transposed ? matrix_transposed(from) : *from,
                 .update = {keep, weight, to->view.conjugate != from->view.conjugate},
                 .chunks = mover->eager ? MOST_CHUNKS : LONG_CHUNKS,
                 .chunk =
                     (mover->eager ? EAGER_BYTES : CHUNK_BYTES) / ELEMENTS[to->view.type].size};
    int64_t new_bytes = view_bytes(to->view), old_bytes = view_bytes(from->view);
    move.selection =
        (Selection){from->triangle.side != WHOLE ? matrix_stored(&move.from) : move.to.triangle,
                    move.to.transposed};
    arrange(&move, mover->line.size,
            (int64_t[]){new_bytes ? overlap_runs_bytes(move.to.part) : 0,
                        old_bytes ? overlap_runs_bytes(move.from.part) : 0},
            (int64_t[]){min64(new_bytes, LONG_CHUNKS * CHUNK_BYTES),
                        min64(old_bytes, LONG_CHUNKS * CHUNK_BYTES)},
            &(Arena){mover->memory, 0});
    advance_lanes(&move);
    overlap_copy(move.to.part, move.to.view, &move.update, move.from.part, move.from.view,
                 move.selection, mover->threads);
    for (; move.requests.count > 0; advance_lanes(&move))
        requests_await(&move.requests);
    return move.sent_bytes;
}

int64_t redistribute_block(const Mover *mover, const Matrix *to, const Matrix *whole, Range rows,
                           Range cols)
{
    Matrix stored = matrix_block(whole, mover->world->rank, rows, cols);
    Mask diagonal = {stored.triangle, to->part},
         rest = {triangle_complement(matrix_stored(&stored)), to->part};
    int64_t sent = redistribute(mover, to, 0, 1, &stored);
    if (matrix_is_mirrored(whole)) {
        Matrix mirror = matrix_mirror(whole);
        mirror = matrix_block(&mirror, mover->world->rank, rows, cols);
        sent += redistribute(mover, to, 0, 1, &mirror);
    } else if (whole->triangle.side != WHOLE) {
        mask_scale(&rest, to->view, 0, mover->threads);
    }
    if (whole->form == FORM_HERMITIAN)
        mask_set_diagonal(&diagonal, to->view, true, 0);
    else if (whole->form == FORM_UNIT || whole->form == FORM_IDENTITY)
        mask_set_diagonal(&diagonal, to->view, false, 1);
    return sent;
}
