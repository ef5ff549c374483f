#include "comm/eigen/vectors.h"

#include <string.h>

#include "comm/plan/grid.h"
#include "comm/ranks/failure.h"

void vectors_arrange(Vectors *vectors, const World *world, const Matrix *matrix, int most_sums,
                     Arena *arena)
{
    ElementType type = matrix->view.type;
    *vectors = (Vectors){type, grid_line_along(matrix->layout.cols.fast, world->rank),
                         .process_column = grid_line_along(matrix->layout.rows.fast, world->rank)};
    int64_t members = max64(vectors->process_row.size, vectors->process_column.size);
    int64_t longest = max64(axis_most(matrix->part.rows), axis_most(matrix->part.cols));
    vectors->slot_bytes =
        round_up(most_sums * (int64_t)sizeof(double) + longest * ELEMENTS[type].size, CACHE_LINE);
    vectors->runs = arena_take(arena, axis_most(matrix->part.cols) * (int64_t)sizeof(ColumnRun));
    vectors->counts = arena_take(arena, members * (int64_t)sizeof(int64_t));
    vectors->out = arena_take(arena, members * vectors->slot_bytes);
    vectors->in = arena_take(arena, members * vectors->slot_bytes);
    requests_arrange(&vectors->requests, world->comm, 2 * members, arena);
}

void vectors_fit(Vectors *vectors, Courier courier, const Matrix *block, int64_t unit)
{
    Part part = block->part;
    bool fits = courier.outboxes && courier.world->node_size > 1 &&
                vectors->slot_bytes * max64(part.rows.owners, part.cols.owners) <=
                    courier.outboxes->letter_bytes;
    vectors->courier = courier;
    vectors->courier.outboxes = fits ? courier.outboxes : NULL;
    vectors->rows = block->view.rows;
    vectors->unit = unit;
    vectors->run_count = 0;
    memset(vectors->counts, 0, (size_t)part.rows.owners * sizeof(int64_t));
    for (int64_t col = 0, length; col < block->view.cols; col += length) {
        int64_t index = axis_global(part.cols, col);
        Axis theirs = axis_for(part.rows, axis_owner(part.rows, index));
        int64_t row = axis_count_below(theirs, index);
        length = min64(axis_run(part.cols, col, block->view.cols),
                       axis_run(theirs, row, axis_count(theirs)));
        vectors->runs[vectors->run_count++] = (ColumnRun){col, row, length, theirs.me};
        vectors->counts[theirs.me] += length;
    }
}

static Range share_of(const Vectors *vectors, int member)
{
    return range_share(vectors->rows, vectors->unit, vectors->process_row.size, member);
}

Range vectors_share(const Vectors *vectors)
{
    return share_of(vectors, vectors->process_row.me);
}

// One exchange within a line. A message is the sums, and then some entries of the vector. In a
// gather every member gets the message in the first slot, and otherwise each has its own.
typedef struct {
    Vectors *vectors;
    Line line;
    double *sums;
    int count, pending;
    bool gathers;
    char *out;
} Round;

static void begin(Round *round, Line line)
{
    Outboxes *boxes = round->vectors->courier.outboxes;
    round->line = line;
    round->out = boxes && line.size > 1 ? outbox_await_room(boxes) : round->vectors->out;
}

// The place on this node of a member that is reached by letter, or else -1.
static int place_of(const Round *round, int member)
{
    const Courier *courier = &round->vectors->courier;
    int rank = line_rank(round->line, member);
    return member != round->line.me && courier_shares_with(courier, rank)
               ? courier->world->places[rank]
               : -1;
}

static const char *message_from(const Round *round, int member)
{
    Vectors *vectors = round->vectors;
    if (place_of(round, member) < 0)
        return vectors->in + member * vectors->slot_bytes;
    return outbox_await_letter(vectors->courier.outboxes, place_of(round, member)) +
           !round->gathers * round->line.me * vectors->slot_bytes;
}

static const char *entries_from(const Round *round, int member)
{
    return message_from(round, member) + round->count * (int64_t)sizeof(double);
}

static char *start_message(const Round *round, int slot)
{
    char *message = round->out + slot * round->vectors->slot_bytes;
    memcpy(message, round->sums, (size_t)round->count * sizeof(double));
    return message + round->count * (int64_t)sizeof(double);
}

static void post(Round *round, int member, int64_t sent, int64_t received)
{
    Vectors *vectors = round->vectors;
    int64_t size = ELEMENTS[vectors->type].size, head = round->count * (int64_t)sizeof(double);
    int rank = line_rank(round->line, member);
    if (place_of(round, member) >= 0) {
        outbox_address(vectors->courier.outboxes, place_of(round, member));
        courier_count_shared(&vectors->courier, rank, sent * size);
        return;
    }
    requests_receive(&vectors->requests, vectors->in + member * vectors->slot_bytes,
                     head + received * size, rank, COLUMN_TAG, &round->pending);
    requests_send(&vectors->requests, round->out + !round->gathers * member * vectors->slot_bytes,
                  head + sent * size, rank, COLUMN_TAG, &round->pending);
    *vectors->courier.network_bytes += sent * size;
}

// Adds in the order of the members, so that all get the same bits.
static void add_sums(Round *round)
{
    Vectors *vectors = round->vectors;
    if (round->out != vectors->out)
        outbox_seal(vectors->courier.outboxes);
    while (round->pending > 0)
        requests_await(&vectors->requests);
    memcpy(vectors->in + round->line.me * vectors->slot_bytes, round->sums,
           (size_t)round->count * sizeof(double));
    memset(round->sums, 0, (size_t)round->count * sizeof(double));
    for (int member = 0; member < round->line.size; member++) {
        const double *theirs = (const double *)message_from(round, member);
        for (int index = 0; index < round->count; index++)
            round->sums[index] += theirs[index];
    }
}

static void end(const Round *round)
{
    for (int member = 0; member < round->line.size; member++)
        if (place_of(round, member) >= 0)
            outbox_finish(round->vectors->courier.outboxes, place_of(round, member));
}

static int other_member(Line line, int distance)
{
    return (line.me + distance) % line.size;
}

static void put(const Vectors *vectors, char *to, const char *from, int64_t count, bool adds)
{
    if (adds)
        view_accumulate(view_dense(to, vectors->type, count, 1), 1, 1,
                        view_dense((char *)from, vectors->type, count, 1));
    else
        memcpy(to, from, (size_t)(count * ELEMENTS[vectors->type].size));
}

typedef enum { BY_ROWS, BY_COLS, IN_MESSAGE } Order;

// Moves the entries of one process row's runs from a vector in one order to a vector in another.
static void move_runs(const Vectors *vectors, int owner, char *to, Order to_order, const char *from,
                      Order from_order, bool adds)
{
    int64_t size = ELEMENTS[vectors->type].size, done = 0;
    for (const ColumnRun *run = vectors->runs; run < vectors->runs + vectors->run_count; run++) {
        const int64_t places[] = {run->row, run->col, done};
        if (run->owner != owner)
            continue;
        put(vectors, to + places[to_order] * size, from + places[from_order] * size, run->length,
            adds);
        done += run->length;
    }
}

void vectors_gather(Vectors *vectors, char *by_rows, char *by_cols, double *sums, int count)
{
    int64_t size = ELEMENTS[vectors->type].size;
    Round round = {vectors, .sums = sums, count, .gathers = true};
    Line line = vectors->process_row;
    begin(&round, line);
    Range mine = vectors_share(vectors);
    if (line.size > 1)
        put(vectors, start_message(&round, 0), by_rows + mine.first * size, range_length(mine),
            false);
    for (int distance = 1; distance < line.size; distance++)
        post(&round, other_member(line, distance), range_length(mine),
             range_length(share_of(vectors, other_member(line, distance))));
    add_sums(&round);
    for (int distance = 1; distance < line.size; distance++) {
        int member = other_member(line, distance);
        Range share = share_of(vectors, member);
        put(vectors, by_rows + share.first * size, entries_from(&round, member),
            range_length(share), false);
    }

    end(&round);
    begin(&round, line = vectors->process_column);
    if (line.size > 1)
        move_runs(vectors, line.me, start_message(&round, 0), IN_MESSAGE, by_rows, BY_ROWS, false);
    for (int distance = 1; distance < line.size; distance++)
        post(&round, other_member(line, distance), vectors->counts[line.me],
             vectors->counts[other_member(line, distance)]);
    move_runs(vectors, line.me, by_cols, BY_COLS, by_rows, BY_ROWS, false);
    add_sums(&round);
    for (int distance = 1; distance < line.size; distance++) {
        int member = other_member(line, distance);
        move_runs(vectors, member, by_cols, BY_COLS, entries_from(&round, member), IN_MESSAGE,
                  false);
    }
    end(&round);
}

void vectors_reduce(Vectors *vectors, char *by_rows, const char *by_cols, double *sums, int count)
{
    int64_t size = ELEMENTS[vectors->type].size;
    Round round = {vectors, .sums = sums, count};
    Line line = vectors->process_column;
    begin(&round, line);
    for (int distance = 1; distance < line.size; distance++) {
        int member = other_member(line, distance);
        move_runs(vectors, member, start_message(&round, member), IN_MESSAGE, by_cols, BY_COLS,
                  false);
        post(&round, member, vectors->counts[member], vectors->counts[line.me]);
    }
    move_runs(vectors, line.me, by_rows, BY_ROWS, by_cols, BY_COLS, true);
    add_sums(&round);
    for (int distance = 1; distance < line.size; distance++)
        move_runs(vectors, line.me, by_rows, BY_ROWS,
                  entries_from(&round, other_member(line, distance)), IN_MESSAGE, true);

    end(&round);
    begin(&round, line = vectors->process_row);
    Range mine = vectors_share(vectors);
    for (int distance = 1; distance < line.size; distance++) {
        int member = other_member(line, distance);
        Range share = share_of(vectors, member);
        put(vectors, start_message(&round, member), by_rows + share.first * size,
            range_length(share), false);
        post(&round, member, range_length(share), range_length(mine));
    }
    add_sums(&round);
    for (int distance = 1; distance < line.size; distance++)
        put(vectors, by_rows + mine.first * size,
            entries_from(&round, other_member(line, distance)), range_length(mine), true);
    end(&round);
}
