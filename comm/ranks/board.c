#include "comm/ranks/board.h"

#include <assert.h>
#include <stdatomic.h>

#include "comm/ranks/collectives.h"
#include "instrument/region.h"
#include "kernels/matrix/integers.h"
#include "kernels/matrix/simd.h"

// Checking a post takes about a nanosecond, so this many checks count as one turn for wait_pause.
enum { LOOKS_IN_A_TURN = 64 };

// Rounds use a rank's two posts in turn. No rank can be two rounds ahead of another, so a post is
// never replaced while it is being read.
typedef struct {
    struct {
        _Alignas(CACHE_LINE) atomic_int_fast64_t round;
        int64_t numbers[BOARD_NUMBERS];
    } posts[2];
    int64_t process;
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

bool board_open(Board *board, MPI_Comm node, int rank, int size)
{
    int64_t bytes = size * (int64_t)sizeof(Entry);
    *board = (Board){.rank = rank, .size = size};
    if (size == 1 || size > MOST_RANKS_ON_A_BOARD)
        return size == 1;
    if (rank == 0)
        board->segment = segment_create(bytes);
    int64_t id = board->segment.id;
    id = id != 0 && segment_populate(board->segment.data, bytes, bytes) ? id : 0;
    all_broadcast(&id, sizeof id, 0, node);
    if (rank > 0)
        board->segment = segment_map(id, bytes);
    bool mapped = id != 0 && board->segment.id != 0;
    if (mapped)
        entry_of(board, rank)->process = this_process();
    mapped = all_true(mapped, node);
    segment_remove_name(&board->segment);
    return mapped;
}

void board_close(Board *board)
{
    // A call that MPI's failure cut short may have left the name behind.
    segment_remove_name(&board->segment);
    segment_unmap(&board->segment);
    board->size = 0;
}

int64_t board_process(const Board *board, int rank)
{
    return entry_of(board, rank)->process;
}

static bool has_posted(const Board *board, int rank)
{
    return atomic_load_explicit(&entry_of(board, rank)->posts[board->round % 2].round,
                                memory_order_acquire) == board->round;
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
    polling_begin();
    for (int rank = 0; rank < board->size; rank++)
        for (int64_t looks = 1; !has_posted(board, rank); looks++)
            if (looks % LOOKS_IN_A_TURN == 0)
                wait_pause(looks / LOOKS_IN_A_TURN);
    polling_end(0);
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
