// Whether a dataset's entries exist. The library reads those that do not as zeros, with no error.
#ifndef APP_IO_HDF5_STORAGE_H
#define APP_IO_HDF5_STORAGE_H

#include "app/io/hdf5/session.h"
#include "instrument/base/text.h"

// `lacking` gets the name of a filter that the library cannot load. That is no fault by itself,
// since a writer may have skipped the filter for every chunk.
bool storage_check(Session *session, hid_t dataset, Label *lacking);

#endif
