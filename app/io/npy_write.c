#include "app/io/npy.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "app/io/local_rows.h"
#include "comm/task/toolkit.h"
#include "instrument/base/memory.h"
#include "instrument/base/output_file.h"

void npy_write(FILE *out, const void *contents)
{
    const View *view = contents;
    npy_write_header(out, view->type, view->rows, view->cols);
    for (int64_t col = 0; col < view->cols && view->rows > 0 && !ferror(out); col++)
        fwrite(view_at(*view, 0, col), (size_t)ELEMENTS[view->type].size, (size_t)view->rows, out);
}

// A process column holds whole columns between its ranks. They swap tiles so that each has
// consecutive rows to write, since file systems are slow at scattered small writes.
enum { TILE_BYTES = 2 << 20 };

typedef struct {
    MPI_Comm column;
    const Matrix *c;
    int descriptor, error;
    int64_t tile_rows, tile_cols, tiles_down, tiles;
    int *send_counts, *send_offsets, *receive_counts, *receive_offsets;
    char *sent, *received, *assembled;
} Writing;

// Global rows, and local columns.
typedef struct {
    int64_t row, rows, col, cols;
} Tile;

static Tile tile_at(const Writing *writing, int64_t index)
{
    Tile tile = {.row = index % writing->tiles_down * writing->tile_rows,
                 .col = index / writing->tiles_down * writing->tile_cols};
    tile.rows = min64(writing->tile_rows, writing->c->part.rows.extent - tile.row);
    tile.cols = clamp64(writing->c->view.cols - tile.col, 0, writing->tile_cols);
    return tile;
}

static int64_t rows_in_tile(Axis rows, Tile tile)
{
    return axis_count_below(rows, tile.row + tile.rows) - axis_count_below(rows, tile.row);
}

static View my_part_of(const Matrix *c, Tile tile)
{
    return view_block(c->view, axis_count_below(c->part.rows, tile.row), tile.col,
                      rows_in_tile(c->part.rows, tile), tile.cols);
}

static void swap_tiles(Writing *writing, int64_t first_tile)
{
    const Matrix *c = writing->c;
    Tile mine = tile_at(writing, first_tile + writing->c->part.rows.me);
    int64_t size = ELEMENTS[c->view.type].size, sent = 0, received = 0;
    for (int peer = 0; peer < writing->c->part.rows.owners; peer++) {
        View part = my_part_of(c, tile_at(writing, first_tile + peer));
        view_copy(view_dense(writing->sent + sent, part.type, part.rows, part.cols), part);
        writing->send_offsets[peer] = (int)sent;
        writing->receive_offsets[peer] = (int)received;
        sent += writing->send_counts[peer] = (int)view_bytes(part);
        received += writing->receive_counts[peer] =
            (int)(rows_in_tile(axis_for(c->part.rows, peer), mine) * mine.cols * size);
    }
    MPI_Request request;
    MPI_Ialltoallv(writing->sent, writing->send_counts, writing->send_offsets, MPI_BYTE,
                   writing->received, writing->receive_counts, writing->receive_offsets, MPI_BYTE,
                   writing->column, &request);
    wait_for(&request);
}

static void write_bytes(Writing *writing, const char *data, int64_t left, int64_t offset)
{
    for (ssize_t done; left > 0 && !writing->error; left -= done, offset += done, data += done)
        if ((done = pwrite(writing->descriptor, data, (size_t)left, offset)) < 0) {
            writing->error = errno;
            return;
        }
}

static void write_tile(Writing *writing, Tile tile)
{
    const Matrix *c = writing->c;
    int64_t size = ELEMENTS[c->view.type].size, m = writing->c->part.rows.extent;
    for (int peer = 0; peer < writing->c->part.rows.owners; peer++) {
        Axis rows = axis_for(c->part.rows, peer);
        int64_t count = rows_in_tile(rows, tile);
        for (int64_t col = 0; col < tile.cols; col++)
            rows_place(writing->assembled + col * tile.rows * size, tile.row,
                       writing->received + writing->receive_offsets[peer] + col * count * size,
                       rows, axis_count_below(rows, tile.row), count, size);
    }
    for (int64_t col = 0, run; col < tile.cols; col += run) {
        run = tile.rows < m ? 1 : axis_run(c->part.cols, tile.col + col, tile.col + tile.cols);
        write_bytes(writing, writing->assembled + col * tile.rows * size, run * tile.rows * size,
                    NPY_WRITTEN_HEADER_BYTES +
                        (axis_global(c->part.cols, tile.col + col) * m + tile.row) * size);
    }
}

static Writing writing_make(const Matrix *c)
{
    Writing writing = {.c = c};
    size_t peers = (size_t)c->part.rows.owners;
    int64_t elements = TILE_BYTES / ELEMENTS[c->view.type].size, most_sent = 0;
    writing.tile_rows = clamp64(c->part.rows.extent, 1, elements);
    writing.tile_cols = elements / writing.tile_rows;
    writing.tiles_down = ceil_div(c->part.rows.extent, writing.tile_rows);
    writing.tiles = writing.tiles_down * ceil_div(c->view.cols, writing.tile_cols);
    for (int64_t index = 0, sent = 0; index < writing.tiles; index++) {
        sent = (index % c->part.rows.owners ? sent : 0) +
               view_bytes(my_part_of(c, tile_at(&writing, index)));
        most_sent = max64(most_sent, sent);
    }
    writing.send_counts = allocate(4 * peers, sizeof(int));
    writing.send_offsets = writing.send_counts + peers;
    writing.receive_counts = writing.send_offsets + peers;
    writing.receive_offsets = writing.receive_counts + peers;
    writing.received = allocate(2 * (size_t)TILE_BYTES + (size_t)most_sent, 1);
    writing.assembled = writing.received + TILE_BYTES;
    writing.sent = writing.assembled + TILE_BYTES;
    return writing;
}

// Returns the first error of any rank. One whose write has failed still takes part in the swaps.
static int write_parts(Writing *writing, const char *path)
{
    writing->descriptor = open(path, O_WRONLY | O_CLOEXEC);
    writing->error = writing->descriptor < 0 ? errno : 0;
    for (int64_t first = 0; first < writing->tiles; first += writing->c->part.rows.owners) {
        swap_tiles(writing, first);
        write_tile(writing, tile_at(writing, first + writing->c->part.rows.me));
    }
    if (writing->descriptor >= 0 && (fsync(writing->descriptor) | close(writing->descriptor)) &&
        !writing->error)
        writing->error = errno;
    return (int)all_reduce_figure(writing->error, MPI_MAX, MPI_COMM_WORLD);
}

// An NFS client takes a page past the end of a file for zeros, and writes it back whole, over what
// other hosts put there. So the file has its size before anything is written.
static void prepare_file(const OutputFile *file, const Matrix *c, Status *status)
{
    int64_t m = c->part.rows.extent, n = c->part.cols.extent;
    int descriptor = fileno(file->stream);
    bool sized =
        !file->target[0] ||
        ftruncate(descriptor, NPY_WRITTEN_HEADER_BYTES + m * n * ELEMENTS[c->view.type].size) == 0;
    if (sized)
        npy_write_header(file->stream, c->view.type, m, n);
    if (!sized || fflush(file->stream) != 0 || fsync(descriptor) != 0)
        status_set(status, EXIT_MACHINE, "cannot write %s: %s; any earlier file is intact",
                   file->path, strerror(errno));
}

void npy_write_parallel(const char *path, const Matrix *c, Status *status)
{
    OutputFile file = {0};
    Writing writing = writing_make(c);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, c->part.cols.me, c->part.rows.me, &writing.column);
    // A rank that ran out of memory has ended the job by now, before there is a file to leave
    // behind.
    all_barrier(MPI_COMM_WORLD);
    if (rank == 0 && output_file_open(&file, path, true, status)) {
        prepare_file(&file, c, status);
    }
    if (all_true(status->code == 0, MPI_COMM_WORLD)) {
        all_broadcast(file.temporary, sizeof file.temporary, 0, MPI_COMM_WORLD);
        int error = write_parts(&writing, file.temporary);
        if (error && file.stream)
            status_set(status, EXIT_MACHINE,
                       "cannot write %s from every rank: %s; any earlier file is intact", path,
                       strerror(error));
    }
    if (file.stream)
        output_file_close(&file, status);
    MPI_Comm_free(&writing.column);
    free(writing.send_counts);
    free(writing.received);
}
