// What MATLAB, Octave and Julia mean by the objects that they store.
#ifndef APP_IO_HDF5_WRITERS_H
#define APP_IO_HDF5_WRITERS_H

#include "app/io/hdf5/session.h"

// A group that stands for one variable, and whose datasets mean nothing alone.
bool is_variable(hid_t group);
// The object that holds the numbers: itself, or the value of an Octave variable.
hid_t writer_contents(Session *session, hid_t object);
// Refuses an object that its writer marks as something other than a dense array of numbers.
// `by_columns` says that the writer stores columns one after another, and lists the axes backwards.
bool writer_check(Session *session, hid_t object, bool *by_columns);
// The name of a writer whose order would be assumed for a new dataset in `group`, or NULL.
const char *writer_owning(Session *session, hid_t group);

#endif
