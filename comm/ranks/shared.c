#include "comm/ranks/shared.h"

#include <stddef.h>

#include "kernels/matrix/integers.h"

enum { SEGMENT_UNIT = 1 << 20 };

// Returns the rank's index in the table of mapped segments, or `shared->count` if it is not there.
static int index_of(const SharedMemory *shared, const World *world, int node_rank)
{
    int index = 0;
    while (index < shared->count &&
           shared->mapped[index].process != board_process(&world->board, node_rank))
        index++;
    return index;
}

Segment shared_segment(const SharedMemory *shared, const World *world, int node_rank)
{
    int index = world->board.size > 1 ? index_of(shared, world, node_rank) : shared->count;
    return index < shared->count ? shared->mapped[index].segment : (Segment){0};
}

int64_t shared_key(const SharedMemory *shared, const World *world)
{
    int64_t key = 0;
    for (int rank = 0; rank < world->board.size; rank++)
        key ^= shared_segment(shared, world, rank).id;
    return key;
}

static bool keep(SharedMemory *shared, const World *world, int node_rank, Segment segment)
{
    int index = index_of(shared, world, node_rank);
    shared->count += index == shared->count;
    segment_unmap(&shared->mapped[index].segment);
    shared->mapped[index].process = board_process(&world->board, node_rank);
    shared->mapped[index].segment = segment;
    return segment.id != 0;
}

static bool replace_on_node(SharedMemory *shared, World *world, int64_t bytes)
{
    Board *board = &world->board;
    Segment own = shared_segment(shared, world, board->rank);
    segment_empty(&own);
    if (shared->count + board->size > MOST_RANKS_ON_A_BOARD)
        shared_release(shared);
    for (int rank = 0; rank < board->size; rank++)
        keep(shared, world, rank, (Segment){0});
    board_maximum(board, &bytes, 1);
    own = segment_create(round_up(max64(bytes, 1), SEGMENT_UNIT));
    bool mapped = keep(shared, world, board->rank, own);
    board_exchange(board, (int64_t[]){own.id, own.bytes}, 2);
    for (int rank = 0; rank < board->size; rank++) {
        const int64_t *theirs = board_numbers(board, rank);
        if (rank != board->rank)
            mapped &= keep(shared, world, rank, segment_map(theirs[0], theirs[1]));
    }
    board_exchange(board, NULL, 0);
    segment_remove_name();
    return mapped;
}

bool shared_replace(SharedMemory *shared, World *world, int64_t bytes)
{
    if (all_true(world->board.size <= 1 || replace_on_node(shared, world, bytes), world->comm))
        return true;
    shared_release(shared);
    return false;
}

void shared_release(SharedMemory *shared)
{
    for (; shared->count > 0; shared->count--)
        segment_unmap(&shared->mapped[shared->count - 1].segment);
}
