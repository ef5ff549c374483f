// netCDF's unlimited dimensions. One is as long as the longest variable that uses it, and a shorter
// variable is stored without the entries that it lacks.
#ifndef APP_IO_HDF5_DIMENSIONS_H
#define APP_IO_HDF5_DIMENSIONS_H

#include "app/io/hdf5/session.h"

// Refuses a variable that is shorter than one of its dimensions. It can search the whole file.
bool dimensions_check(Session *session, hid_t dataset);

#endif
