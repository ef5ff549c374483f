#include "app/io/hdf5_file.h"

#include <stdlib.h>

#include "app/io/hdf5/array.h"
#include "comm/task/toolkit.h"
#include "instrument/base/memory.h"

enum { TILE_ELEMENTS = 1 << 20, LONGEST_SPAN = 1 << 13 };

bool hdf5_probe(MatrixFile *file, Status *status)
{
    Session session;
    Array array;
    bool by_columns = false;
    session_begin(&session, file, status);
    if (array_open(&session, &array, &by_columns)) {
        file->format = FORMAT_HDF5;
        file->type = array.type;
        file->is_vector = array.dimensions == 1;
        bool swapped = by_columns && !file->is_vector;
        file->by_columns = by_columns || file->is_vector;
        file->rows = (int64_t)array.sizes[swapped];
        file->cols = (int64_t)array.sizes[!swapped];
    }
    session_close(&session);
    return status->code == 0;
}

// Local indices that lie at regular steps in the file: part of a block, or several whole ones.
typedef struct {
    int64_t length;
    hsize_t start, stride, count, block;
} Stripe;

static Stripe stripe_at(Axis axis, int64_t local, int64_t most)
{
    int64_t length = min64(most, axis_count(axis) - local);
    int64_t run = axis_run(axis, local, local + length);
    int64_t count = axis.owners > 1 && run == axis.block ? length / run : 1;
    return (Stripe){count * run, (hsize_t)axis_global(axis, local),
                    (hsize_t)(count > 1 ? axis.block * axis.owners : 1), (hsize_t)count,
                    (hsize_t)run};
}

static int64_t index_in_file(Stripe stripe, int64_t index)
{
    return (int64_t)(stripe.start + (hsize_t)index / stripe.block * stripe.stride +
                     (hsize_t)index % stripe.block);
}

typedef struct {
    Session session;
    Array array;
    char *tile;
} Reading;

static bool refuse_missing(const Reading *reading, int64_t along, int64_t across,
                           const char *reason)
{
    bool by_columns = reading->session.place->by_columns;
    return session_refuse(&reading->session,
                          "lacks the entry in row %lld, column %lld, counting from 0: %s marks it "
                          "as missing; fill it in, or remove that attribute",
                          (long long)(by_columns ? along : across),
                          (long long)(by_columns ? across : along), reason);
}

static bool convert_tile(const Reading *reading, Stripe along, Stripe across, View tile,
                         View target)
{
    const Packing *packing = &reading->array.packing;
    for (int64_t col = 0; col < tile.cols; col++)
        for (int64_t row = 0; row < tile.rows; row++) {
            Scalar value = element_load(tile.type, view_at(tile, row, col));
            double real = creal(value);
            const char *missing = packing->applies ? packing_apply(packing, &real) : NULL;
            if (missing)
                return refuse_missing(reading, index_in_file(along, row),
                                      index_in_file(across, col), missing);
            element_store(target.type, view_at(target, row, col), scalar_make(real, cimag(value)));
        }
    return true;
}

static bool read_tile(const Reading *reading, Stripe along, Stripe across, View target)
{
    const Array *array = &reading->array;
    int skip = 2 - array->dimensions;
    hsize_t start[] = {across.start, along.start}, stride[] = {across.stride, along.stride};
    hsize_t count[] = {across.count, along.count}, block[] = {across.block, along.block};
    hsize_t sizes[] = {(hsize_t)across.length, (hsize_t)along.length};
    hid_t memory = H5Screate_simple(array->dimensions, sizes + skip, NULL);
    View tile = view_dense(reading->tile, array->type, along.length, across.length);
    bool done = H5Sselect_hyperslab(array->space, H5S_SELECT_SET, start + skip, stride + skip,
                                    count + skip, block + skip) >= 0 &&
                H5Dread(array->dataset, array->memory_type, memory, array->space, H5P_DEFAULT,
                        tile.data) >= 0;
    H5Sclose(memory);
    if (!done && array->lacking_filter.text[0])
        return session_refuse(&reading->session,
                              "is compressed with a filter (%s) that this HDF5 lacks; save it with "
                              "gzip, or set HDF5_PLUGIN_PATH to the folder of the filter's plug-in",
                              array->lacking_filter.text);
    if (!done)
        return session_cannot_read(&reading->session);
    if (tile.type != target.type || array->packing.applies)
        return convert_tile(reading, along, across, tile, target);
    view_copy(target, tile);
    return true;
}

// The target's columns are what the file stores contiguously.
static bool read_tiles(const Reading *reading, Part part, View target)
{
    int64_t lines = TILE_ELEMENTS / clamp64(target.rows, 1, LONGEST_SPAN);
    for (int64_t line = 0; line < target.cols && target.rows > 0;) {
        Stripe across = stripe_at(part.cols, line, lines);
        for (int64_t row = 0; row < target.rows;) {
            Stripe along = stripe_at(part.rows, row, TILE_ELEMENTS / across.length);
            if (!read_tile(reading, along, across,
                           view_block(target, row, line, along.length, across.length)))
                return false;
            row += along.length;
        }
        line += across.length;
    }
    return true;
}

static bool is_as_probed(const Array *array, const MatrixFile *file)
{
    int64_t along = file->by_columns ? file->rows : file->cols;
    int64_t across = file->by_columns ? file->cols : file->rows;
    return array->type == file->type && (array->dimensions == 1) == file->is_vector &&
           (int64_t)array->sizes[array->dimensions - 1] == along &&
           (file->is_vector || (int64_t)array->sizes[0] == across);
}

bool hdf5_read(const MatrixFile *file, const Matrix *matrix, Status *status)
{
    Reading reading;
    session_begin(&reading.session, file, status);
    if (array_open(&reading.session, &reading.array, NULL) &&
        (is_as_probed(&reading.array, file) ||
         session_refuse(&reading.session, "is not what rank 0 read; the file has changed"))) {
        reading.tile = allocate(TILE_ELEMENTS, (size_t)ELEMENTS[file->type].size);
        reading.session.cause[0] = '\0';
        if (file->by_columns)
            read_tiles(&reading, matrix->part, matrix->view);
        else
            read_tiles(&reading, part_transposed(matrix->part), view_transpose(matrix->view));
        free(reading.tile);
    }
    session_close(&reading.session);
    return status->code == 0;
}
