#include "comm/factor/swaps.h"

#include <string.h>

#include "comm/ranks/failure.h"
#include "comm/ranks/requests.h"
#include "instrument/region.h"
#include "kernels/matrix/team.h"

// Columns go a few at a time, so that those that were read are still in cache when they are
// written.
enum { CHUNK_BYTES_FOR_A_THREAD = 256 << 10 };
enum { OUT, IN, WAYS };

// The rows that leave this rank's places and that come to them, by peer, and for each peer in an
// order that both ranks follow. A rank is its own peer for rows that stay with it.
typedef struct {
    Courier courier;
    Line line;
    int64_t *origins; // by global row
    int64_t *moved;   // the global rows that get another's entries
    int64_t *rows[WAYS], *starts[WAYS];
    // By peer: the rows that leave it, and how many of those go to the peers before this rank.
    int64_t *leaving, *before_mine;
    char *buffers[WAYS];
    int64_t buffer_bytes;
    Requests requests;
    // Of the columns that are being exchanged.
    View view;
    char **data[WAYS]; // by peer
} Exchange;

static void arrange(Exchange *exchange, const Executor *executor, const Matrix *matrix,
                    Arena *arena)
{
    Axis rows = matrix->part.rows;
    int64_t most = axis_most(rows), word = sizeof(int64_t);
    exchange->origins = arena_take(arena, rows.extent * word);
    exchange->moved = arena_take(arena, rows.extent * word);
    exchange->leaving = arena_take(arena, 2 * word * rows.owners);
    exchange->buffer_bytes =
        max64(CHUNK_BYTES_FOR_A_THREAD * (int64_t)executor->planner.problem.machine->threads,
              most * ELEMENTS[matrix->view.type].size);
    for (int way = OUT; way < WAYS; way++) {
        exchange->rows[way] = arena_take(arena, most * word);
        exchange->starts[way] = arena_take(arena, (rows.owners + 2) * word);
        exchange->data[way] = arena_take(arena, rows.owners * (int64_t)sizeof(char *));
        exchange->buffers[way] = arena_take(arena, exchange->buffer_bytes);
    }
    requests_arrange(&exchange->requests, executor->world->comm, 2 * (int64_t)rows.owners, arena);
}

int64_t swaps_workspace_bytes(const Executor *executor, const Matrix *matrix)
{
    Arena sizes = {0};
    if (matrix->part.rows.owners > 1)
        arrange(&(Exchange){0}, executor, matrix, &sizes);
    return sizes.used;
}

static int64_t row_at(Swaps swaps, int64_t turn)
{
    return swaps.backward ? swaps.rows.end - 1 - turn : swaps.rows.first + turn;
}

// Looks only at the rows that the swaps name, and returns how many of them move.
static int64_t find_origins(Exchange *exchange, Swaps swaps)
{
    int64_t *origins = exchange->origins, count = 0;
    for (int64_t row = swaps.rows.first; row < swaps.rows.end; row++)
        origins[row] = origins[swaps.pivots[row]] = -1;
    for (int64_t turn = 0; turn < 2 * range_length(swaps.rows); turn++) {
        int64_t row = swaps.rows.first + turn % range_length(swaps.rows);
        row = turn < range_length(swaps.rows) ? row : swaps.pivots[row];
        if (origins[row] < 0)
            exchange->moved[count++] = origins[row] = row;
    }
    for (int64_t turn = 0; turn < range_length(swaps.rows); turn++) {
        int64_t row = row_at(swaps, turn), origin = origins[row];
        origins[row] = origins[swaps.pivots[row]];
        origins[swaps.pivots[row]] = origin;
    }
    int64_t kept = 0;
    for (int64_t index = 0; index < count; index++)
        if (origins[exchange->moved[index]] != exchange->moved[index])
            exchange->moved[kept++] = exchange->moved[index];
    return kept;
}

// A counting sort by peer: the first pass counts, and the second places. Returns the most rows that
// leave any rank, which is also the most that come to one.
static int64_t list_rows(Exchange *exchange, Axis rows, Swaps swaps)
{
    int64_t count = find_origins(exchange, swaps), most = 0;
    exchange->before_mine = exchange->leaving + rows.owners;
    memset(exchange->leaving, 0, 2 * (size_t)rows.owners * sizeof(int64_t));
    for (int way = OUT; way < WAYS; way++)
        memset(exchange->starts[way], 0, (size_t)(rows.owners + 2) * sizeof(int64_t));
    for (int pass = 0; pass < 2; pass++) {
        for (int64_t index = 0; index < count; index++) {
            const int64_t ends[WAYS] = {exchange->origins[exchange->moved[index]],
                                        exchange->moved[index]};
            const int owners[WAYS] = {axis_owner(rows, ends[OUT]), axis_owner(rows, ends[IN])};
            most = max64(most, exchange->leaving[owners[OUT]] += pass == 0);
            exchange->before_mine[owners[OUT]] += pass == 0 && owners[IN] < rows.me;
            for (int way = OUT; way < WAYS; way++) {
                if (owners[way] != rows.me)
                    continue;
                int64_t *start = &exchange->starts[way][owners[!way] + 2 - pass];
                if (pass == 1)
                    exchange->rows[way][*start] = axis_count_below(rows, ends[way]);
                ++*start;
            }
        }
        for (int peer = 0; peer < rows.owners && pass == 0; peer++)
            for (int way = OUT; way < WAYS; way++)
                exchange->starts[way][peer + 2] += exchange->starts[way][peer + 1];
    }
    return most;
}

static int64_t rows_with(const Exchange *exchange, int way, int peer)
{
    return exchange->starts[way][peer + 1] - exchange->starts[way][peer];
}

// A message holds its rows' entries column after column.
SPECIALISED void copy_listed(const Exchange *exchange, Range cols, int way, int64_t size)
{
    View view = exchange->view;
    for (int64_t col = cols.first; col < cols.end; col++) {
        char *column = view.data + col * view.col_stride * size;
        for (int peer = 0; peer < exchange->line.size; peer++) {
            const int64_t *rows = exchange->rows[way] + exchange->starts[way][peer],
                          count = rows_with(exchange, way, peer);
            char *dense = exchange->data[way][peer] + col * count * size;
            for (int64_t index = 0; index < count; index++, dense += size) {
                if (way == OUT)
                    __builtin_prefetch(column + (2 * view.col_stride + rows[index]) * size, 0, 2);
                memcpy(way == OUT ? dense : column + rows[index] * size,
                       way == OUT ? column + rows[index] * size : dense, (size_t)size);
            }
        }
    }
}

SPECIALISED void copy_share(const Exchange *exchange, int way, int thread, int threads)
{
    Range cols = range_share(exchange->view.cols, 1, threads, thread);
    if (ELEMENTS[exchange->view.type].size == 4)
        copy_listed(exchange, cols, way, 4);
    else if (ELEMENTS[exchange->view.type].size == 8)
        copy_listed(exchange, cols, way, 8);
    else
        copy_listed(exchange, cols, way, 16);
}

static void collect_rows(void *exchange, int thread, int threads)
{
    copy_share(exchange, OUT, thread, threads);
}

static void place_rows(void *exchange, int thread, int threads)
{
    copy_share(exchange, IN, thread, threads);
}

// Hands over the rows that leave for a peer, and asks for those that come from it.
static void post_messages(Exchange *exchange, int peer, int64_t row_bytes, int *pending)
{
    const Courier *courier = &exchange->courier;
    int rank = line_rank(exchange->line, peer);
    int64_t sent = rows_with(exchange, OUT, peer) * row_bytes,
            received = rows_with(exchange, IN, peer) * row_bytes;
    if (courier_shares_with(courier, rank)) {
        if (sent > 0) {
            outbox_address(courier->outboxes, courier->world->places[rank]);
            courier_count_shared(courier, rank, sent);
        }
        return;
    }
    if (received > 0)
        requests_receive(&exchange->requests, exchange->data[IN][peer], received, rank, COLUMN_TAG,
                         pending);
    if (sent > 0)
        requests_send(&exchange->requests, exchange->data[OUT][peer], sent, rank, COLUMN_TAG,
                      pending);
    *courier->network_bytes += sent;
}

// The place on this node of a peer whose rows come by letter, or else -1.
static int writer_of(const Exchange *exchange, int peer)
{
    int rank = line_rank(exchange->line, peer);
    bool writes = peer != exchange->line.me && rows_with(exchange, IN, peer) > 0 &&
                  courier_shares_with(&exchange->courier, rank);
    return writes ? exchange->courier.world->places[rank] : -1;
}

static void exchange_columns(Exchange *exchange, View view)
{
    Outboxes *boxes = exchange->courier.outboxes;
    Line line = exchange->line;
    int64_t row_bytes = view.cols * ELEMENTS[view.type].size;
    // Each entry is likely to be on a cache line of its own.
    int pending = 0, threads = team_size_for(exchange->leaving[line.me] * view.cols * CACHE_LINE,
                                             exchange->courier.threads);
    char *out = boxes ? outbox_await_room(boxes) : exchange->buffers[OUT];
    exchange->view = view;
    for (int peer = 0; peer < line.size; peer++) {
        exchange->data[OUT][peer] = out + exchange->starts[OUT][peer] * row_bytes;
        exchange->data[IN][peer] = exchange->buffers[IN] + exchange->starts[IN][peer] * row_bytes;
    }
    exchange->data[IN][line.me] = exchange->data[OUT][line.me];
    team_run("swap", threads, collect_rows, exchange);
    for (int distance = 1; distance < line.size; distance++)
        post_messages(exchange, (line.me + distance) % line.size, row_bytes, &pending);
    if (boxes)
        outbox_seal(boxes);
    while (pending > 0)
        requests_await(&exchange->requests);
    for (int peer = 0; peer < line.size; peer++)
        if (writer_of(exchange, peer) >= 0)
            exchange->data[IN][peer] =
                (char *)outbox_await_letter(boxes, writer_of(exchange, peer)) +
                exchange->before_mine[peer] * row_bytes;
    team_run("swap", threads, place_rows, exchange);
    for (int peer = 0; peer < line.size; peer++)
        if (writer_of(exchange, peer) >= 0)
            outbox_finish(boxes, writer_of(exchange, peer));
}

static void exchange_rows(Exchange *exchange, const Machine *machine, const Matrix *matrix,
                          Swaps swaps)
{
    View view = matrix->view;
    Courier *courier = &exchange->courier;
    int64_t column_bytes = list_rows(exchange, matrix->part.rows, swaps) * ELEMENTS[view.type].size;
    // Every rank of the line must cut the columns alike, so this is decided by the first node.
    if (courier->outboxes && (ranks_together(machine, matrix->layout.rows.fast) == 1 ||
                              column_bytes > courier->outboxes->letter_bytes))
        courier->outboxes = NULL;
    int64_t room = courier->outboxes
                       ? min64(courier->outboxes->letter_bytes, exchange->buffer_bytes)
                       : exchange->buffer_bytes;
    if (courier->world->node_size == 1)
        courier->outboxes = NULL;
    int64_t width = room / max64(1, column_bytes);
    for (int64_t col = 0; col < view.cols && exchange->leaving[exchange->line.me] > 0; col += width)
        exchange_columns(exchange, view_block(view, 0, col, view.rows, width));
}

typedef struct {
    View view;
    Swaps swaps;
} LocalSwaps;

SPECIALISED void swap_in_column(char *column, int64_t col_stride, Swaps swaps, int64_t size)
{
    for (int64_t turn = 0; turn < range_length(swaps.rows); turn++) {
        int64_t row = row_at(swaps, turn);
        char held[2][sizeof(Scalar)], *first = column + row * size,
                                      *second = column + swaps.pivots[row] * size;
        __builtin_prefetch(second + col_stride * size, 0, 2);
        memcpy(held[0], first, (size_t)size);
        memcpy(held[1], second, (size_t)size);
        memcpy(first, held[1], (size_t)size);
        memcpy(second, held[0], (size_t)size);
    }
}

static void swap_share(void *context, int thread, int threads)
{
    const LocalSwaps *job = context;
    Range cols = range_share(job->view.cols, 1, threads, thread);
    for (int64_t col = cols.first; col < cols.end; col++) {
        if (ELEMENTS[job->view.type].size == 4)
            swap_in_column(view_at(job->view, 0, col), job->view.col_stride, job->swaps, 4);
        else if (ELEMENTS[job->view.type].size == 8)
            swap_in_column(view_at(job->view, 0, col), job->view.col_stride, job->swaps, 8);
        else
            swap_in_column(view_at(job->view, 0, col), job->view.col_stride, job->swaps, 16);
    }
}

typedef struct {
    Executor *executor;
    const Matrix *matrix;
    Swaps swaps;
    char *workspace;
} Swapping;

static void swap_rows(void *data)
{
    const Swapping *job = data;
    Executor *executor = job->executor;
    const Matrix *matrix = job->matrix;
    Swaps swaps = job->swaps;
    View view = matrix->view;
    Line line = grid_line_along(matrix->layout.rows.fast, executor->world->rank);
    double begin = clock_now();
    if (view.cols == 0 || range_length(swaps.rows) == 0)
        return;
    if (line.size == 1) {
        team_run("swap", team_size_for(view_bytes(view), executor->threads), swap_share,
                 &(LocalSwaps){view, swaps});
    } else {
        Exchange exchange = {executor_courier(executor), .line = line};
        arrange(&exchange, executor, matrix, &(Arena){job->workspace, 0});
        exchange_rows(&exchange, executor->planner.problem.machine, matrix, swaps);
    }
    double end = clock_now();
    executor->account->swap_seconds += end - begin;
    timeline_step("swap rows", swaps.rows.first, begin, end);
}

void swaps_apply(Executor *executor, const Matrix *matrix, Swaps swaps, char *workspace)
{
    predict_swaps(executor->prediction, matrix, range_length(swaps.rows));
    executor_compute(executor, swap_rows, &(Swapping){executor, matrix, swaps, workspace});
}
