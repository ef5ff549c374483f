// Takes the place of the folder hdf5 in a build without that library.
#include "app/io/hdf5_file.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static bool refuse(const char *path, Status *status)
{
    return status_fail(status, EXIT_INPUT,
                       "%s: this gridmul was built without HDF5; build it again with HDF5_PREFIX, "
                       "or use a .npy file, as from numpy.save(NEW, h5py.File(OLD)[NAME])",
                       path);
}

// The signature is at the start, or after a user block of 512 bytes times a power of two.
bool hdf5_recognises(const char *path)
{
    char bytes[8];
    bool found = false;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    for (off_t at = 0; !found && pread(descriptor, bytes, sizeof bytes, at) == sizeof bytes;
         at = at ? 2 * at : 512)
        found = memcmp(bytes, "\x89HDF\r\n\x1a\n", sizeof bytes) == 0;
    if (descriptor >= 0)
        close(descriptor);
    return found;
}

bool hdf5_holds(const MatrixFile *file)
{
    (void)file;
    return false;
}

bool hdf5_list(const MatrixFile *file, NameVisitor visit, void *context, Status *status)
{
    (void)visit, (void)context;
    return refuse(file->path, status);
}

bool hdf5_probe(MatrixFile *file, Status *status)
{
    return refuse(file->path, status);
}

bool hdf5_read(const MatrixFile *file, const Matrix *matrix, Status *status)
{
    (void)matrix;
    return refuse(file->path, status);
}

bool hdf5_check_destination(const MatrixFile *file, Status *status)
{
    return refuse(file->path, status);
}

bool hdf5_write(const MatrixFile *file, View whole, Status *status)
{
    (void)whole;
    return refuse(file->path, status);
}
