#include "comm/factor/swaps.h"

#include <string.h>

#include "comm/ranks/failure.h"
#include "comm/ranks/requests.h"
#include "instrument/region.h"
#include "kernels/matrix/team.h"

// Columns go a few at a time, so that those that were read are still in cache when they are
// written.
enum { CHUNK_BYTES = 128 << 10 };
enum { OUT, IN, WAYS };

// The rows that leave this rank's places and that come to them, by peer, in the order of their
// destinations. A rank is its own peer for rows that stay with it.
typedef struct {
    int64_t *origins; // by global row
    int64_t *rows[WAYS], *starts[WAYS];
    char *buffers[WAYS];
    int64_t buffer_bytes, moved;
    Requests requests;
} Exchange;

static void arrange(Exchange *exchange, const Matrix *matrix, MPI_Comm comm, Arena *arena)
{
    Axis rows = matrix->part.rows;
    int64_t most = axis_most(rows);
    exchange->origins = arena_take(arena, rows.extent * (int64_t)sizeof(int64_t));
    exchange->buffer_bytes = max64(CHUNK_BYTES, most * ELEMENTS[matrix->view.type].size);
    for (int way = OUT; way < WAYS; way++) {
        exchange->rows[way] = arena_take(arena, most * (int64_t)sizeof(int64_t));
        exchange->starts[way] = arena_take(arena, (rows.owners + 2) * (int64_t)sizeof(int64_t));
        exchange->buffers[way] = arena_take(arena, exchange->buffer_bytes);
    }
    requests_arrange(&exchange->requests, comm, 2 * (int64_t)rows.owners, arena);
}

int64_t swaps_workspace_bytes(const Matrix *matrix)
{
    Arena sizes = {0};
    if (matrix->part.rows.owners > 1)
        arrange(&(Exchange){0}, matrix, MPI_COMM_NULL, &sizes);
    return sizes.used;
}

static int64_t row_at(Swaps swaps, int64_t turn)
{
    return swaps.backward ? swaps.rows.end - 1 - turn : swaps.rows.first + turn;
}

// A counting sort by peer: the first pass counts, and the second places.
static void list_rows(Exchange *exchange, Axis rows, Swaps swaps)
{
    int64_t *origins = exchange->origins;
    for (int64_t row = 0; row < rows.extent; row++)
        origins[row] = row;
    for (int64_t turn = 0; turn < range_length(swaps.rows); turn++) {
        int64_t row = row_at(swaps, turn), origin = origins[row];
        origins[row] = origins[swaps.pivots[row]];
        origins[swaps.pivots[row]] = origin;
    }
    for (int way = OUT; way < WAYS; way++)
        memset(exchange->starts[way], 0, (size_t)(rows.owners + 2) * sizeof(int64_t));
    for (int pass = 0; pass < 2; pass++) {
        for (int64_t row = 0; row < rows.extent; row++) {
            const int64_t ends[WAYS] = {origins[row], row};
            exchange->moved += pass == 0 && origins[row] != row;
            for (int way = OUT; way < WAYS && origins[row] != row; way++) {
                if (axis_owner(rows, ends[way]) != rows.me)
                    continue;
                int64_t *start = &exchange->starts[way][axis_owner(rows, ends[!way]) + 2 - pass];
                if (pass == 1)
                    exchange->rows[way][*start] = axis_count_below(rows, ends[way]);
                ++*start;
            }
        }
        for (int peer = 0; peer < rows.owners && pass == 0; peer++)
            for (int way = OUT; way < WAYS; way++)
                exchange->starts[way][peer + 2] += exchange->starts[way][peer + 1];
    }
}

SPECIALISED void copy_listed(View view, const int64_t *rows, int64_t count, char *dense, int way,
                             int64_t size)
{
    for (int64_t col = 0; col < view.cols; col++) {
        char *column = view.data + col * view.col_stride * size;
        for (int64_t index = 0; index < count; index++, dense += size) {
            if (way == OUT)
                __builtin_prefetch(column + (view.col_stride + rows[index]) * size, 0, 2);
            if (way == OUT)
                memcpy(dense, column + rows[index] * size, (size_t)size);
            else
                memcpy(column + rows[index] * size, dense, (size_t)size);
        }
    }
}

// What goes to a peer or comes from it, for some columns.
typedef struct {
    const int64_t *rows;
    int64_t count, bytes;
    char *data;
} Message;

static Message message_of(const Exchange *exchange, View view, int way, int peer)
{
    const int64_t *starts = exchange->starts[way];
    int64_t row_bytes = view.cols * ELEMENTS[view.type].size,
            count = starts[peer + 1] - starts[peer];
    return (Message){exchange->rows[way] + starts[peer], count, count * row_bytes,
                     exchange->buffers[way] + starts[peer] * row_bytes};
}

static void copy_message(View view, Message message, int way)
{
    if (ELEMENTS[view.type].size == 4)
        copy_listed(view, message.rows, message.count, message.data, way, 4);
    else if (ELEMENTS[view.type].size == 8)
        copy_listed(view, message.rows, message.count, message.data, way, 8);
    else
        copy_listed(view, message.rows, message.count, message.data, way, 16);
}

static int64_t exchange_columns(Exchange *exchange, View view, Line line)
{
    int pending = 0;
    int64_t sent = 0;
    for (int distance = 1; distance <= line.size; distance++) {
        int peer = (line.me + distance) % line.size;
        Message out = message_of(exchange, view, OUT, peer),
                in = message_of(exchange, view, IN, peer);
        copy_message(view, out, OUT);
        if (peer != line.me && in.count > 0)
            requests_receive(&exchange->requests, in.data, in.bytes, line_rank(line, peer),
                             COLUMN_TAG, &pending);
        if (peer != line.me && out.count > 0)
            requests_send(&exchange->requests, out.data, out.bytes, line_rank(line, peer),
                          COLUMN_TAG, &pending);
        sent += peer != line.me ? out.bytes : 0;
    }
    while (pending > 0)
        requests_await(&exchange->requests);
    for (int peer = 0; peer < line.size; peer++) {
        Message in = message_of(exchange, view, IN, peer);
        if (peer == line.me)
            in.data = message_of(exchange, view, OUT, peer).data;
        copy_message(view, in, IN);
    }
    return sent;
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
        Exchange exchange = {0};
        arrange(&exchange, matrix, executor->world->comm, &(Arena){job->workspace, 0});
        list_rows(&exchange, matrix->part.rows, swaps);
        int64_t width =
            max64(1, exchange.buffer_bytes / ELEMENTS[view.type].size / max64(1, exchange.moved));
        for (int64_t col = 0; col < view.cols && exchange.moved > 0; col += width)
            executor->account->total.network_bytes +=
                exchange_columns(&exchange, view_block(view, 0, col, view.rows, width), line);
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
