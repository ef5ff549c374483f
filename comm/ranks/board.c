#include "comm/ranks/board.h"

#include <assert.h>
#include <stdatomic.h>

#include "comm/ranks/collectives.h"
#include "instrument/region.h"
#include "kernels/matrix/integers.h"
#include "kernels/matrix/simd.h"

// Rounds use a rank's two posts in turn. No rank can be two rounds ahead of another, so a post is
// never replaced while it is being read.
typedef struct {
    struct {
        _Alignas(CACHE_LINE) atomic_int_fast64_t round;
        int64_t numbers[BOARD_NUMBERS];
    } posts[2];
    int64_t process;
    int domain;
} Entry;

static Entry *entry_of(const Board *board, int rank)
{
    return (Entry *)board->segment.data + rank;
}

static int64_t this_process(void)
{
    static _Atomic int64_t id;
    atomic_compare_exchange_strong(&id, &(int64_t){0}, unique_id());
    return id;
}

bool node_segment_open(Segment *segment, MPI_Comm node, int rank, int size, int64_t bytes_each)
{
    *segment = rank == 0 ? segment_create(size * bytes_each) : (Segment){0};
    int64_t id = segment->id;
    all_broadcast(&id, sizeof id, 0, node);
    if (rank > 0)
        *segment = segment_map(id, size * bytes_each);
    // A page lies in the NUMA domain of the rank that first touches it.
    bool mapped = all_true(segment->id != 0 && segment_populate(segment->data + rank * bytes_each,
                                                                bytes_each, size * bytes_each),
                           node);
    segment_remove_name();
    return mapped;
}

bool board_open(Board *board, MPI_Comm node, int rank, int size)
{
    *board = (Board){.rank = rank, .size = size};
    if (size == 1 || size > MOST_RANKS_ON_A_BOARD)
        return size == 1;
    if (!node_segment_open(&board->segment, node, rank, size, sizeof(Entry)))
        return false;
    entry_of(board, rank)->process = this_process();
    entry_of(board, rank)->domain = memory_domain_here();
    return true;
}

void board_close(Board *board)
{
    segment_unmap(&board->segment);
    board->size = 0;
}

int64_t board_process(const Board *board, int rank)
{
    return entry_of(board, rank)->process;
}

int board_domain(const Board *board, int rank)
{
    return entry_of(board, rank)->domain;
}

void board_exchange(Board *board, const int64_t *numbers, int count)
{
    assert(count <= BOARD_NUMBERS);
    if (board->size <= 1)
        return;
    Entry *mine = entry_of(board, board->rank);
    int64_t round = ++board->round;
    for (int i = 0; i < count; i++)
        mine->posts[round % 2].numbers[i] = numbers[i];
    atomic_store_explicit(&mine->posts[round % 2].round, round, memory_order_release);
    for (int rank = 0; rank < board->size; rank++) {
        atomic_int_fast64_t *theirs = &entry_of(board, rank)->posts[round % 2].round;
        if (atomic_load_explicit(theirs, memory_order_acquire) != round)
            wait_until(theirs, round);
    }
}

const int64_t *board_numbers(const Board *board, int rank)
{
    return entry_of(board, rank)->posts[board->round % 2].numbers;
}

void board_maximum(Board *board, int64_t *numbers, int count)
{
    board_exchange(board, numbers, count);
    for (int rank = 0; rank < board->size && board->size > 1; rank++)
        for (int i = 0; i < count; i++)
            numbers[i] = max64(numbers[i], board_numbers(board, rank)[i]);
}
