// Takes the place of the folder hdf5 in a build without that library.
#include "app/io/hdf5_file.h"

static bool refuse(const char *path, Status *status)
{
    return status_fail(status, EXIT_INPUT,
                       "%s: this gridmul was built without HDF5; build it again with HDF5_PREFIX, "
                       "or use a .npy file, as from numpy.save(NEW, h5py.File(OLD)[NAME])",
                       path);
}

bool hdf5_list(const char *path, NameVisitor visit, void *context, Status *status)
{
    (void)visit, (void)context;
    return refuse(path, status);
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
