// The small values that writers put beside an array.
#ifndef APP_IO_HDF5_ATTRIBUTES_H
#define APP_IO_HDF5_ATTRIBUTES_H

#include "app/io/hdf5/session.h"
#include "instrument/base/text.h"

enum { MOST_ATTRIBUTE_NUMBERS = 32 };

typedef struct {
    int count; // 0 when there is no such attribute, and -1 when it is not a few numbers
    bool are_floats;
    double values[MOST_ATTRIBUTE_NUMBERS];
} Numbers;

bool has_attribute(hid_t object, const char *name);
Numbers attribute_numbers(Session *session, hid_t object, const char *name);
// These give "" unless `name` holds one string.
Label attribute_text(Session *session, hid_t object, const char *name);
Label dataset_text(Session *session, hid_t group, const char *name);

#endif
