#include "app/io/hdf5_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "app/io/hdf5/session.h"
#include "instrument/base/memory.h"
#include "instrument/base/output_file.h"
#include "kernels/matrix/integers.h"

enum { TILE_ELEMENTS = 1 << 18 };

static bool has_contents(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISREG(facts.st_mode) && facts.st_size > 0;
}

bool hdf5_check_destination(const MatrixFile *file, Status *status)
{
    Session session;
    if (!has_contents(file->path))
        return true;
    bool opened = session_open(&session, file->path, OPEN_TO_READ);
    hid_t earlier =
        opened ? session_keep(&session, H5Oopen(session.file, file->name, H5P_DEFAULT)) : -1;
    if (!opened)
        status_set(status, EXIT_INPUT, "cannot add to %s; HDF5 says: %s", file->path,
                   session.cause);
    else if (earlier >= 0 && H5Iget_type(earlier) != H5I_DATASET)
        status_set(status, EXIT_INPUT, "%.2000s:%.2000s is a group; name a dataset for the result",
                   file->path, file->name);
    session_close(&session);
    return status->code == 0;
}

static bool copy_file(const char *path, int to)
{
    int from = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t copied = from >= 0 ? 1 : -1;
    while (copied > 0)
        copied = sendfile(to, from, NULL, 1 << 30);
    if (from >= 0)
        close(from);
    return copied == 0;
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

// The change is made in a copy, which then replaces the file.
bool hdf5_write(const MatrixFile *file, View whole, Status *status)
{
    OutputFile output;
    Session session;
    bool adds = has_contents(file->path);
    if (!output_file_open(&output, file->path, true, status))
        return false;
    if (adds && !copy_file(file->path, fileno(output.stream))) {
        status_set(status, EXIT_MACHINE, "cannot write %s: %s; the earlier file is intact",
                   file->path, strerror(errno));
        return output_file_close(&output, status);
    }
    bool written = session_open(&session, output.temporary, adds ? OPEN_TO_CHANGE : OPEN_NEW) &&
                   write_dataset(&session, file->name, whole);
    int error = errno;
    if (!session_close(&session) || !written)
        status_set(status, EXIT_MACHINE, "cannot write %s: %s; any earlier file is intact",
                   file->path,
                   error == ENOSPC || error == EDQUOT ? strerror(error) : session.cause);
    return output_file_close(&output, status);
}
