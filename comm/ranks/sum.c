#include "comm/ranks/sum.h"

#include <string.h>

#include "kernels/matrix/axis.h"

// Pieces shorter than this are not cut up, since a message costs more than adding them does.
enum { SHORT_BYTES = 4096 };

// The matrix is taken as one column of reals.
static View piece_of(View column, Range rows)
{
    return view_block(column, rows.first, 0, range_length(rows), 1);
}

static void add(View sum, const char *terms)
{
    view_accumulate(sum, 1, 1, view_dense((char *)terms, sum.type, sum.rows, 1));
}

// The ranks that sum one slice: one from each group, or without outboxes all of them.
typedef struct {
    const Courier *courier;
    const Groups *groups;
    int place, count, me;
    char *room;
} Traders;

static void trade(const Traders *traders, int other, View out, View in)
{
    const Groups *groups = traders->groups;
    int member = traders->courier->outboxes ? groups_member(groups, other, traders->place) : other;
    courier_exchange(traders->courier, line_rank(groups->line, member), out.data, view_bytes(out),
                     in.data, view_bytes(in));
}

static void trade_and_add(const Traders *traders, int other, View out, View sum)
{
    trade(traders, other, out, view_dense(traders->room, sum.type, sum.rows, 1));
    add(sum, traders->room);
}

// Among the first `count` traders, a power of 2, whose numbers agree in the bits below `bit`.
static void sum_in_pairs(const Traders *traders, View sum, int bit, int count)
{
    if (bit == count)
        return;
    bool is_second = traders->me & bit, halves = view_bytes(sum) > SHORT_BYTES && 2 * bit < count;
    View mine = halves ? piece_of(sum, range_share(sum.rows, 1, 2, is_second)) : sum;
    View theirs = halves ? piece_of(sum, range_share(sum.rows, 1, 2, !is_second)) : sum;
    trade_and_add(traders, traders->me ^ bit, theirs, mine);
    sum_in_pairs(traders, mine, 2 * bit, count);
    if (halves)
        trade(traders, traders->me ^ bit, mine, theirs);
}

// Traders beyond the largest power of 2 have one of the others do their part.
static void sum_between_groups(const Traders *traders, View sum)
{
    View none = piece_of(sum, (Range){0, 0});
    int paired = 1, me = traders->me;
    while (2 * paired <= traders->count)
        paired *= 2;
    if (me >= paired) {
        trade(traders, me - paired, sum, none);
        trade(traders, me - paired, none, sum);
        return;
    }
    if (me + paired < traders->count)
        trade_and_add(traders, me + paired, none, sum);
    sum_in_pairs(traders, sum, 1, paired);
    if (me + paired < traders->count)
        trade(traders, me + paired, sum, none);
}

static int rank_at(const Traders *traders, int place)
{
    return line_rank(traders->groups->line, groups_member(traders->groups, traders->me, place));
}

// To the group's first `readers` ranks, each of which reads `bytes_each` of it.
static void write_letter(const Traders *traders, View text, int readers, int64_t bytes_each)
{
    const Courier *courier = traders->courier;
    if (readers == 1 && traders->place == 0)
        return;
    memcpy(outbox_await_room(courier->outboxes), text.data, (size_t)view_bytes(text));
    for (int place = 0; place < readers; place++)
        if (place != traders->place) {
            outbox_address(courier->outboxes, courier->world->places[rank_at(traders, place)]);
            courier_count_shared(courier, rank_at(traders, place), bytes_each);
        }
    outbox_seal(courier->outboxes);
}

static void sum_by_slices(const Traders *traders, View sum, int slices)
{
    Outboxes *boxes = traders->courier->outboxes;
    const int *places = traders->courier->world->places;
    int size = groups_size(traders->groups, traders->me);
    write_letter(traders, sum, slices, view_bytes(sum) / slices);
    if (traders->place < slices) {
        View mine = piece_of(sum, range_share(sum.rows, 1, slices, traders->place));
        for (int distance = 1; distance < size; distance++) {
            int writer = places[rank_at(traders, (traders->place + distance) % size)];
            add(mine, outbox_await_letter(boxes, writer) + (mine.data - sum.data));
            outbox_finish(boxes, writer);
        }
        sum_between_groups(traders, mine);
        write_letter(traders, mine, size, view_bytes(mine));
    }
    for (int place = 0; place < slices; place++)
        if (place != traders->place) {
            View theirs = piece_of(sum, range_share(sum.rows, 1, slices, place));
            int writer = places[rank_at(traders, place)];
            memcpy(theirs.data, outbox_await_letter(boxes, writer), (size_t)view_bytes(theirs));
            outbox_finish(boxes, writer);
        }
}

void sum_over_groups(const Courier *courier, const Groups *groups, View matrix, char *room)
{
    const Element *element = &ELEMENTS[matrix.type];
    View all = view_dense(matrix.data, element_type(element->single, false),
                          matrix.rows * matrix.cols * element->reals, 1);
    if (!courier->outboxes || groups->count == groups->line.size) {
        Courier by_mpi = *courier;
        by_mpi.outboxes = NULL;
        sum_between_groups(&(Traders){&by_mpi, groups, 0, groups->line.size, groups->line.me, room},
                           all);
        return;
    }
    Traders traders = {
        courier, groups, groups_place(groups, groups->line.me), groups->count, groups_mine(groups),
        room};
    int64_t most = LEAST_LETTER_BYTES / ELEMENTS[all.type].size;
    for (int64_t first = 0; first < all.rows; first += most) {
        View sum = piece_of(all, (Range){first, first + most});
        int64_t slices = min64(groups_smallest(groups), ceil_div(view_bytes(sum), SHORT_BYTES));
        sum_by_slices(&traders, sum, (int)max64(1, slices));
    }
}
