// The attributes by which netCDF and the CF conventions change what stored numbers mean.
#ifndef APP_IO_HDF5_PACKING_H
#define APP_IO_HDF5_PACKING_H

#include "app/io/hdf5/attributes.h"

// Stored numbers from `low` to `high` stand for a missing entry.
typedef struct {
    double low, high;
    const char *reason;
} Gap;

enum { MOST_GAPS = 3 * MOST_ATTRIBUTE_NUMBERS + 5 };

typedef struct {
    bool scales, applies;
    double scale, offset;
    // An integer stored with the other signedness lies outside `lowest` to `lowest + period`.
    double lowest, period;
    Gap gaps[MOST_GAPS];
    int gap_count;
} Packing;

// Refuses, by its name, an attribute that cannot be applied.
bool packing_read(Session *session, hid_t dataset, Packing *packing);
// Turns a stored number into what it means. Returns why it is missing instead, or NULL.
const char *packing_apply(const Packing *packing, double *value);

#endif
