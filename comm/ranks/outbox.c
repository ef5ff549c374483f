#include "comm/ranks/outbox.h"

#include <stdatomic.h>
#include <stddef.h>

#include "comm/ranks/board.h"
#include "comm/ranks/failure.h"
#include "instrument/region.h"
#include "kernels/matrix/integers.h"
#include "kernels/matrix/simd.h"

enum { MOST_MULTIPLE = 8, NOTICES = 4, PAGE = 4096 };

typedef struct {
    _Alignas(CACHE_LINE) atomic_int_fast64_t round;
    int64_t words[NOTICE_BYTES / sizeof(int64_t)];
} Notice;

// Only its owner writes to a box. The letters between two ranks are numbered from 1. Three counters
// for each rank of the node follow the notices: the number of the letter to that rank in each of
// the box's two rooms, and that of the last letter from it that the owner has finished with.
typedef struct {
    Notice notices[NOTICES];
    atomic_int_fast64_t counters[];
} Box;

enum { ROOMS = 2, FINISHED = ROOMS, COUNTERS };

static int64_t letter_bytes(int threads)
{
    return LEAST_LETTER_BYTES * clamp64(threads / 2, 1, MOST_MULTIPLE);
}

int64_t outbox_bytes(int ranks_on_node, int threads)
{
    int64_t head = (int64_t)(sizeof(Box) + COUNTERS * sizeof(int64_t) * (size_t)ranks_on_node);
    return ranks_on_node > 1 ? round_up(head, PAGE) + ROOMS * letter_bytes(threads) : 0;
}

bool outboxes_open(Outboxes *boxes, MPI_Comm node, int rank, int size, int threads)
{
    *boxes = (Outboxes){.rank = rank,
                        .size = size,
                        .letter_bytes = letter_bytes(threads),
                        .box_bytes = outbox_bytes(size, threads)};
    return size == 1 || node_segment_open(&boxes->segment, node, rank, size, boxes->box_bytes);
}

void outboxes_close(Outboxes *boxes)
{
    segment_unmap(&boxes->segment);
    boxes->size = 0;
}

static Box *box_of(const Outboxes *boxes, int rank)
{
    return (Box *)(boxes->segment.data + rank * boxes->box_bytes);
}

static char *room_of(const Outboxes *boxes, int rank, int64_t room)
{
    return (char *)box_of(boxes, rank + 1) - (ROOMS - room) * boxes->letter_bytes;
}

static atomic_int_fast64_t *counter_of(const Outboxes *boxes, int owner, int64_t kind, int other)
{
    return &box_of(boxes, owner)->counters[kind * boxes->size + other];
}

static int64_t count_of(const Outboxes *boxes, int owner, int64_t kind, int other)
{
    return atomic_load_explicit(counter_of(boxes, owner, kind, other), memory_order_acquire);
}

char *outbox_room(const Outboxes *boxes)
{
    int64_t room = boxes->letters % ROOMS;
    for (int reader = 0; reader < boxes->size; reader++) {
        int64_t number = count_of(boxes, boxes->rank, room, reader);
        if (number > 0 && count_of(boxes, reader, FINISHED, boxes->rank) < number)
            return NULL;
    }
    return room_of(boxes, boxes->rank, room);
}

char *outbox_await_room(const Outboxes *boxes)
{
    char *room;
    polling_begin();
    for (int64_t turn = 0; !(room = outbox_room(boxes)); turn++)
        wait_pause(turn);
    polling_end(0);
    return room;
}

void outbox_address(Outboxes *boxes, int reader)
{
    int64_t last =
        max64(count_of(boxes, boxes->rank, 0, reader), count_of(boxes, boxes->rank, 1, reader));
    atomic_store_explicit(counter_of(boxes, boxes->rank, boxes->letters % ROOMS, reader), last + 1,
                          memory_order_release);
}

void outbox_seal(Outboxes *boxes)
{
    boxes->letters++;
}

const char *outbox_letter(const Outboxes *boxes, int writer)
{
    int64_t next = count_of(boxes, boxes->rank, FINISHED, writer) + 1;
    for (int room = 0; room < ROOMS; room++)
        if (count_of(boxes, writer, room, boxes->rank) == next)
            return room_of(boxes, writer, room);
    return NULL;
}

const char *outbox_await_letter(const Outboxes *boxes, int writer)
{
    const char *letter;
    polling_begin();
    for (int64_t turn = 0; !(letter = outbox_letter(boxes, writer)); turn++)
        wait_pause(turn);
    polling_end(0);
    return letter;
}

void outbox_finish(Outboxes *boxes, int writer)
{
    int64_t next = count_of(boxes, boxes->rank, FINISHED, writer) + 1;
    atomic_store_explicit(counter_of(boxes, boxes->rank, FINISHED, writer), next,
                          memory_order_release);
}

// Rounds use a rank's notices in turn. An exchange takes two rounds at most, and no rank can be two
// exchanges ahead of another, so a notice is never replaced while it is being read.
void *notice_room(const Outboxes *boxes, int64_t round)
{
    return box_of(boxes, boxes->rank)->notices[round % NOTICES].words;
}

void notice_post(Outboxes *boxes, int64_t round)
{
    atomic_store_explicit(&box_of(boxes, boxes->rank)->notices[round % NOTICES].round, round,
                          memory_order_release);
}

const void *notice_await(const Outboxes *boxes, int writer, int64_t round)
{
    Notice *notice = &box_of(boxes, writer)->notices[round % NOTICES];
    if (atomic_load_explicit(&notice->round, memory_order_acquire) != round)
        wait_until(&notice->round, round);
    return notice->words;
}
