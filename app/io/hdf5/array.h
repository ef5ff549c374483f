// A dataset that has been found to hold a matrix or a vector.
#ifndef APP_IO_HDF5_ARRAY_H
#define APP_IO_HDF5_ARRAY_H

#include "app/io/hdf5/packing.h"

typedef struct {
    hid_t dataset, space;
    ElementType type; // the narrowest that holds the values
    hid_t memory_type;
    int dimensions;
    hsize_t sizes[2]; // as the file lists them; the second is 1 for a vector
    Packing packing;
    Label lacking_filter;
} Array;

// Opens the session's place, or refuses it with the cause. `by_columns` is as for writer_check.
// NULL leaves out the checks that can search the whole file, for a place that has passed them.
bool array_open(Session *session, Array *array, bool *by_columns);

#endif
