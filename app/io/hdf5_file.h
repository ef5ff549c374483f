// HDF5 datasets, as h5py, netCDF-4, MATLAB, Octave and Julia store matrices. A build without HDF5
// refuses them all.
#ifndef APP_IO_HDF5_FILE_H
#define APP_IO_HDF5_FILE_H

#include "app/io/matrix_format.h"

bool hdf5_recognises(const char *path);
// Whether the file's name stands for something that hdf5_probe can take, or refuse with a cause.
bool hdf5_holds(const MatrixFile *file);
bool hdf5_list(const MatrixFile *file, NameVisitor visit, void *context, Status *status);
bool hdf5_probe(MatrixFile *file, Status *status);
// Reads this rank's entries only.
bool hdf5_read(const MatrixFile *file, const Matrix *matrix, Status *status);
bool hdf5_check_destination(const MatrixFile *file, Status *status);
// The file's other datasets stay, even those that other jobs add at the same time.
bool hdf5_write(const MatrixFile *file, View whole, Status *status);

#endif
