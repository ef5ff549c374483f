#include "app/io/hdf5_file.h"

#include <stdlib.h>

#include "app/io/hdf5/session.h"
#include "instrument/base/memory.h"
#include "kernels/matrix/integers.h"

enum { TILE_ELEMENTS = 1 << 20, LONGEST_SPAN = 1 << 13 };

static bool finish(Session *session, bool succeeded, const char *path, Status *status)
{
    if (!succeeded)
        status_set(status, EXIT_INPUT, "cannot read %s; HDF5 says: %s", path, session->cause);
    session_close(session);
    return status->code == 0;
}

typedef struct {
    NameVisitor visit;
    void *context;
} Listing;

// MATLAB keeps the insides of cells and objects under names that start with #.
static herr_t visit_link(hid_t group, const char *name, const H5L_info_t *link, void *context)
{
    const Listing *listing = context;
    hid_t object =
        name[0] == '#' || link->type == H5L_TYPE_ERROR ? -1 : H5Oopen(group, name, H5P_DEFAULT);
    if (object < 0)
        return 0;
    if (H5Iget_type(object) == H5I_DATASET || H5Aexists(object, "MATLAB_sparse") > 0)
        listing->visit(name, listing->context);
    return H5Oclose(object);
}

bool hdf5_list(const char *path, NameVisitor visit, void *context, Status *status)
{
    Session session;
    bool listed = session_open(&session, path, OPEN_TO_READ) &&
                  H5Lvisit(session.file, H5_INDEX_NAME, H5_ITER_INC, visit_link,
                           &(Listing){visit, context}) >= 0;
    return finish(&session, listed, path, status);
}

// h5py calls the parts of a complex number r and i, and MATLAB real and imag. NULL for other types.
static const char *const *names_of_parts(hid_t stored)
{
    static const char *const NAMES[2][2] = {{"r", "i"}, {"real", "imag"}};
    for (int i = 0; i < 2 && H5Tget_class(stored) == H5T_COMPOUND && H5Tget_nmembers(stored) == 2;
         i++)
        if (H5Tget_member_index(stored, NAMES[i][0]) >= 0 &&
            H5Tget_member_index(stored, NAMES[i][1]) >= 0)
            return NAMES[i];
    return NULL;
}

static bool take_type(Session *session, hid_t dataset, MatrixFile *file)
{
    hid_t stored = session_keep(session, H5Dget_type(dataset));
    bool is_complex = names_of_parts(stored);
    hid_t part = is_complex ? session_keep(session, H5Tget_member_type(stored, 0)) : stored;
    H5T_class_t kind = H5Tget_class(part);
    file->type = element_type(kind == H5T_FLOAT && H5Tget_size(part) <= 4, is_complex);
    // h5py stores bool as an enumeration.
    return kind == H5T_FLOAT || kind == H5T_INTEGER ||
           (kind == H5T_ENUM && H5Tget_member_index(part, "TRUE") >= 0);
}

// Why the object is no matrix, or NULL.
static const char *describe(Session *session, hid_t dataset, MatrixFile *file)
{
    hsize_t sizes[H5S_MAX_RANK];
    if (H5Iget_type(dataset) != H5I_DATASET)
        return "is a sparse matrix; save full() of it";
    if (H5Aexists(dataset, "MATLAB_empty") > 0)
        return "is empty; give its sizes as matrix.m, n and k instead";
    if (!take_type(session, dataset, file) ||
        (H5Aexists(dataset, "MATLAB_int_decode") > 0 &&
         H5Tget_size(session_keep(session, H5Dget_type(dataset))) > 1))
        return "holds text or records; save it as floats, or as complex numbers as h5py does";
    if (H5Pall_filters_avail(session_keep(session, H5Dget_create_plist(dataset))) <= 0)
        return "is compressed with a filter that this HDF5 lacks, such as lzf; save it with gzip, "
               "or set HDF5_PLUGIN_PATH";
    int dimensions =
        H5Sget_simple_extent_dims(session_keep(session, H5Dget_space(dataset)), sizes, NULL);
    if (dimensions < 1 || dimensions > 2)
        return "has neither 1 nor 2 dimensions; reshape it";
    file->is_vector = dimensions == 1;
    sizes[1] = file->is_vector ? 1 : sizes[1];
    if (sizes[0] > (hsize_t)1 << 50 || sizes[1] > (hsize_t)1 << 50)
        return "has a size above 2^50; the file is damaged";
    // MATLAB stores columns one after another, and so lists the axes backwards.
    bool swapped = !file->is_vector && H5Aexists(dataset, "MATLAB_class") > 0;
    file->by_columns = swapped || file->is_vector;
    file->rows = (int64_t)sizes[swapped];
    file->cols = (int64_t)sizes[!swapped];
    return NULL;
}

bool hdf5_probe(MatrixFile *file, Status *status)
{
    Session session;
    hid_t dataset = session_open(&session, file->path, OPEN_TO_READ)
                        ? session_keep(&session, H5Oopen(session.file, file->name, H5P_DEFAULT))
                        : -1;
    const char *objection = dataset >= 0 ? describe(&session, dataset, file) : NULL;
    if (objection)
        status_set(status, EXIT_INPUT, "%.2000s:%.2000s %s", file->path, file->name, objection);
    file->format = FORMAT_HDF5;
    return finish(&session, dataset >= 0, file->path, status);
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

typedef struct {
    hid_t dataset, space, type;
    bool is_vector;
    View tile; // of the type that is read
} Reading;

static bool read_tile(const Reading *reading, Stripe along, Stripe across, View target)
{
    int skip = reading->is_vector;
    hsize_t start[] = {across.start, along.start}, stride[] = {across.stride, along.stride};
    hsize_t count[] = {across.count, along.count}, block[] = {across.block, along.block};
    hsize_t sizes[] = {(hsize_t)across.length, (hsize_t)along.length};
    hid_t memory = H5Screate_simple(2 - skip, sizes + skip, NULL);
    View tile = view_dense(reading->tile.data, reading->tile.type, along.length, across.length);
    bool done = H5Sselect_hyperslab(reading->space, H5S_SELECT_SET, start + skip, stride + skip,
                                    count + skip, block + skip) >= 0 &&
                H5Dread(reading->dataset, reading->type, memory, reading->space, H5P_DEFAULT,
                        tile.data) >= 0;
    H5Sclose(memory);
    if (done && tile.type == target.type)
        view_copy(target, tile);
    for (int64_t col = 0; col < tile.cols && done && tile.type != target.type; col++)
        for (int64_t row = 0; row < tile.rows; row++)
            element_store(target.type, view_at(target, row, col),
                          element_load(tile.type, view_at(tile, row, col)));
    return done;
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

bool hdf5_read(const MatrixFile *file, const Matrix *matrix, Status *status)
{
    Session session;
    Reading reading = {.is_vector = file->is_vector, .tile.type = file->type};
    if (!session_open(&session, file->path, OPEN_TO_READ) ||
        (reading.dataset =
             session_keep(&session, H5Dopen2(session.file, file->name, H5P_DEFAULT))) < 0)
        return finish(&session, false, file->path, status);
    const char *const *parts = names_of_parts(session_keep(&session, H5Dget_type(reading.dataset)));
    reading.type =
        session_element_type(&session, file->type, parts ? parts[0] : "r", parts ? parts[1] : "i");
    reading.space = session_keep(&session, H5Dget_space(reading.dataset));
    reading.tile.data = allocate(TILE_ELEMENTS, (size_t)ELEMENTS[file->type].size);
    session.cause[0] = '\0';
    bool done = file->by_columns ? read_tiles(&reading, matrix->part, matrix->view)
                                 : read_tiles(&reading, part_transposed(matrix->part),
                                              view_transpose(matrix->view));
    free(reading.tile.data);
    return finish(&session, done, file->path, status);
}
