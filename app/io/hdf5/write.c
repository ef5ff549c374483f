#include "app/io/hdf5_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "app/io/file_update.h"
#include "app/io/hdf5/names.h"
#include "app/io/hdf5/writers.h"
#include "comm/task/toolkit.h"
#include "instrument/base/memory.h"

enum { TILE_ELEMENTS = 1 << 18 };

static bool has_contents(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISREG(facts.st_mode) && facts.st_size > 0;
}

static bool is_in_same_file(const Session *session, hid_t object)
{
    char own[PATH_MAX] = "", other[PATH_MAX] = "";
    H5Fget_name(session->file, own, sizeof own);
    H5Fget_name(object, other, sizeof other);
    return strcmp(own, other) == 0;
}

// Refuses a name under which the result would destroy other data, or be read back transposed.
static bool check_name(Session *session)
{
    Walk walk = walk_to_place(session);
    const char *rest = session->place->name + walk.length;
    hid_t group = walk.found ? walk.parent : walk.object;
    if (walk.broken && rest[strspn(rest, "/")])
        return walk_refuse(session, walk);
    if (walk.found && H5Iget_type(walk.object) != H5I_DATASET)
        return session_refuse(session, "is a group; name a dataset for the result");
    if (H5Iget_type(group) != H5I_GROUP)
        return session_refuse(session, "would lie inside a dataset; choose another name");
    if (!is_in_same_file(session, group))
        return session_refuse(session, "leads through a link into another file; name that file");
    const char *writer = writer_owning(session, group);
    return !writer ||
           session_refuse(session,
                          "would lie among the data of %s, which stores columns first; write the "
                          "result to another file",
                          writer);
}

bool hdf5_check_destination(const MatrixFile *file, Status *status)
{
    Session session;
    if (!has_contents(file->path))
        return true;
    if (file_has_lasting_writer(file->path))
        return status_fail(
            status, EXIT_INPUT,
            "cannot add to %s, since another program has it open to write; what that "
            "writes later would be lost",
            file->path);
    session_begin(&session, file, status);
    if (session_open(&session, file->path, OPEN_TO_READ))
        check_name(&session);
    else
        status_set(status, EXIT_INPUT, "cannot add to %s; HDF5 says: %s", file->path,
                   session.cause);
    session_close(&session);
    return status->code == 0;
}

// The file stores rows one after another.
static bool write_tiles(hid_t dataset, hid_t space, hid_t type, View whole)
{
    int64_t width = clamp64(whole.cols, 1, TILE_ELEMENTS), height = TILE_ELEMENTS / width;
    char *rows = allocate(TILE_ELEMENTS, (size_t)ELEMENTS[whole.type].size);
    bool done = true;
    for (int64_t row = 0; row < whole.rows && whole.cols > 0 && done; row += height)
        for (int64_t col = 0; col < whole.cols && done; col += width) {
            View tile = view_block(whole, row, col, height, width);
            hsize_t start[] = {(hsize_t)row, (hsize_t)col};
            hsize_t sizes[] = {(hsize_t)tile.rows, (hsize_t)tile.cols};
            hid_t memory = H5Screate_simple(2, sizes, NULL);
            view_copy(view_dense(rows, tile.type, tile.cols, tile.rows), view_transpose(tile));
            done = H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, sizes, NULL) >= 0 &&
                   H5Dwrite(dataset, type, memory, space, H5P_DEFAULT, rows) >= 0;
            H5Sclose(memory);
        }
    free(rows);
    return done;
}

static bool write_dataset(Session *session, const char *name, View whole)
{
    hsize_t sizes[] = {(hsize_t)whole.rows, (hsize_t)whole.cols};
    hid_t type = session_element_type(session, whole.type, "r", "i");
    hid_t space = session_keep(session, H5Screate_simple(2, sizes, NULL));
    hid_t links = session_keep(session, H5Pcreate(H5P_LINK_CREATE));
    H5Pset_create_intermediate_group(links, true);
    // It is no failure that there is nothing to replace.
    H5Ldelete(session->file, name, H5P_DEFAULT);
    session->cause[0] = '\0';
    hid_t dataset = session_keep(
        session, H5Dcreate2(session->file, name, type, space, links, H5P_DEFAULT, H5P_DEFAULT));
    return dataset >= 0 && write_tiles(dataset, space, type, whole);
}

typedef struct {
    const MatrixFile *file;
    View whole;
} Result;

// The name is checked again, since another job may have taken it for a group by now.
static void add_result(const char *copy, const void *context, Status *status)
{
    const Result *result = context;
    Session session;
    session_begin(&session, result->file, status);
    bool written = session_open(&session, copy, has_contents(copy) ? OPEN_TO_CHANGE : OPEN_NEW) &&
                   check_name(&session) &&
                   write_dataset(&session, result->file->name, result->whole);
    int error = errno;
    if (!session_close(&session) || !written)
        status_set(status, EXIT_MACHINE, "cannot write %s: %s; any earlier file is intact",
                   result->file->path,
                   error == ENOSPC || error == EDQUOT ? strerror(error) : session.cause);
}

bool hdf5_write(const MatrixFile *file, View whole, Status *status)
{
    return file_update(file->path, add_result, &(Result){file, whole}, status);
}
