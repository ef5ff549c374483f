// A "line" is what the file stores contiguously: a row, or in Fortran order a column. Threads read
// tiles of a few lines, pick out and convert this rank's entries, and copy them into place. A
// compressed file is read by one thread, from start to end.
#include "app/io/npy.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "app/io/local_rows.h"
#include "app/io/source.h"
#include "comm/task/toolkit.h"
#include "instrument/base/memory.h"

enum { TILE_ELEMENTS = 1 << 16, LONGEST_SPAN = 1 << 11, WIDEST_ELEMENT = 16, ENDED_EARLY = -1 };

typedef struct {
    const MatrixFile *file;
    int descriptor;
    Source *compressed;
    Status *status;
    View target; // lines are its columns
    Axis along, across;
    int64_t line_length;
    bool native; // the file holds the target's own type
    atomic_int error;
} Reading;

// Inflates up to `offset`, and then `bytes` into `to`.
static void read_in_order(Reading *reading, char *to, int64_t offset, int64_t bytes)
{
    Source *source = reading->compressed;
    char skipped[1 << 15];
    while (source->position < offset + bytes && !reading->error) {
        int64_t gap = offset - source->position;
        int64_t wanted = gap > 0 ? min64(gap, sizeof skipped) : bytes;
        if (source_read(source, gap > 0 ? skipped : to, wanted, reading->status) != wanted)
            reading->error = ENDED_EARLY;
    }
}

static void read_elements(Reading *reading, char *to, int64_t line, int64_t first, int64_t count)
{
    int64_t size = reading->file->npy.size, left = count * size;
    int64_t offset = reading->file->npy.data_offset + (line * reading->line_length + first) * size;
    if (reading->compressed) {
        read_in_order(reading, to, offset, left);
        return;
    }
    for (ssize_t got; left > 0 && !reading->error; left -= got, offset += got, to += got)
        if ((got = pread(reading->descriptor, to, (size_t)left, offset)) <= 0) {
            reading->error = got < 0 ? errno : ENDED_EARLY;
            return;
        }
}

static double half_to_double(uint64_t bits)
{
    int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
    double size = exponent == 0 ? ldexp(fraction, -24) : ldexp(fraction + 1024, exponent - 25);
    if (exponent == 31)
        size = fraction ? NAN : INFINITY;
    return bits >> 15 ? -size : size;
}

static double decode(const char *bytes, char kind, int size, bool swapped)
{
    bool little = (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__) != swapped;
    uint64_t bits = 0, sign = (uint64_t)1 << (8 * size - 1);
    for (int i = 0; i < size; i++)
        bits = bits << 8 | (unsigned char)bytes[little ? size - 1 - i : i];
    if (kind == 'b' || kind == 'u')
        return kind == 'b' ? bits != 0 : (double)bits;
    if (kind == 'i')
        return (double)(int64_t)((bits ^ sign) - sign);
    if (size == 2)
        return half_to_double(bits);
    union {
        uint32_t bits;
        float value;
    } single = {(uint32_t)bits};
    union {
        uint64_t bits;
        double value;
    } wide = {bits};
    return size == 4 ? single.value : wide.value;
}

static void convert(View to, const char *from, const MatrixFile *file)
{
    char kind = file->npy.kind;
    int size = kind == 'c' ? file->npy.size / 2 : file->npy.size;
    for (int64_t i = 0; i < to.rows * to.cols; i++, from += file->npy.size)
        element_store(
            to.type, to.data + i * ELEMENTS[to.type].size,
            scalar_make(decode(from, kind, size, file->npy.swapped),
                        kind == 'c' ? decode(from + size, kind, size, file->npy.swapped) : 0));
}

// Fills `tile`, which starts at local line `line`, from the global positions `first` to `end`.
static void read_tile(Reading *reading, View tile, int64_t line, int64_t first, int64_t end,
                      char *raw, char *picked)
{
    int64_t size = reading->file->npy.size, span = end - first;
    for (int64_t done = 0, run; done < tile.cols; done += run) {
        run = span < reading->line_length
                  ? 1
                  : axis_run(reading->across, line + done, line + tile.cols);
        read_elements(reading, raw + done * span * size, axis_global(reading->across, line + done),
                      first, run * span);
    }
    char *values = tile.rows < span ? picked : raw, *spare = tile.rows < span ? raw : picked;
    for (int64_t col = 0; col < tile.cols && tile.rows < span; col++)
        rows_collect(picked + col * tile.rows * size, raw + col * span * size, first,
                     reading->along, axis_count_below(reading->along, first), tile.rows, size);
    View dense = view_dense(reading->native ? values : spare, tile.type, tile.rows, tile.cols);
    if (!reading->native)
        convert(dense, values, reading->file);
    view_copy(tile, dense);
}

static void read_share(void *context, int thread, int threads)
{
    Reading *reading = context;
    View target = reading->target;
    Axis along = reading->along;
    int64_t line = split_start(target.cols, threads, thread);
    int64_t last = split_start(target.cols, threads, thread + 1);
    if (reading->native && target.row_stride == 1 && along.owners == 1 &&
        target.rows >= LONGEST_SPAN) {
        for (; line < last; line++)
            read_elements(reading, view_at(target, 0, line), axis_global(reading->across, line),
                          along.offset, target.rows);
        return;
    }
    char *raw = allocate(2 * (size_t)TILE_ELEMENTS, WIDEST_ELEMENT);
    int64_t span = min64(along.extent, reading->compressed ? TILE_ELEMENTS : LONGEST_SPAN);
    int64_t lines = TILE_ELEMENTS / span;
    for (; line < last && !reading->error; line += lines)
        for (int64_t row = 0; row < target.rows;) {
            int64_t first = span == along.extent ? along.offset : axis_global(along, row);
            int64_t end = min64(first + span, along.offset + along.extent);
            int64_t rows = axis_count_below(along, end) - row;
            read_tile(reading, view_block(target, row, line, rows, min64(lines, last - line)), line,
                      first, end, raw, raw + (int64_t)TILE_ELEMENTS * WIDEST_ELEMENT);
            row += rows;
        }
    free(raw);
}

// The checksum comes last.
static void read_to_the_end(Reading *reading)
{
    const MatrixFile *file = reading->file;
    char extra;
    read_in_order(reading, NULL, file->npy.data_offset + file->rows * file->cols * file->npy.size,
                  0);
    if (!reading->error && source_read(reading->compressed, &extra, 1, reading->status) > 0)
        status_set(reading->status, EXIT_INPUT,
                   "%s inflates past the size that its header states; it is damaged", file->path);
}

// Another job may have replaced the file, or this node may have another file of that name.
static bool is_as_probed(const MatrixFile *file, Status *status)
{
    MatrixFile now = *file;
    now.is_vector = false;
    if (!npy_probe(&now, status))
        return false;
    bool same_shape = now.is_vector ? file->is_vector && now.rows == file->rows * file->cols
                                    : now.rows == file->rows && now.cols == file->cols &&
                                          now.by_columns == file->by_columns;
    return (same_shape && now.npy.kind == file->npy.kind && now.npy.size == file->npy.size &&
            now.npy.swapped == file->npy.swapped && now.npy.data_offset == file->npy.data_offset) ||
           status_fail(status, EXIT_INPUT, "%s is not what rank 0 read; the file has changed",
                       file->path);
}

bool npy_read(const MatrixFile *file, const Matrix *matrix, int threads, Status *status)
{
    const char *path = file->path;
    bool by_columns = file->by_columns;
    Reading reading = {.file = file,
                       .status = status,
                       .target = by_columns ? matrix->view : view_transpose(matrix->view),
                       .along = by_columns ? matrix->part.rows : matrix->part.cols,
                       .across = by_columns ? matrix->part.cols : matrix->part.rows,
                       .line_length = by_columns ? file->rows : file->cols,
                       .native = !file->npy.swapped && strchr("fc", file->npy.kind) &&
                                 file->type == matrix->view.type &&
                                 file->npy.size == ELEMENTS[file->type].size};
    if (view_bytes(matrix->view) == 0)
        return true;
    Source source;
    if (!is_as_probed(file, status) ||
        !source_open(&source, path, file->name[0] ? file->name : NULL, status))
        return false;
    if (source.compressed) {
        reading.compressed = &source;
        read_share(&reading, 0, 1);
        read_to_the_end(&reading);
    } else if ((reading.descriptor = open(path, O_RDONLY | O_CLOEXEC)) >= 0) {
        team_run("read", team_size_for(view_bytes(matrix->view), threads), read_share, &reading);
        close(reading.descriptor);
    } else {
        reading.error = errno;
    }
    source_close(&source);
    if (reading.error)
        status_set(status, EXIT_INPUT, "cannot read %s: %s", path,
                   reading.error == ENDED_EARLY ? "it is shorter than its header promises"
                                                : strerror(reading.error));
    return status->code == 0;
}
