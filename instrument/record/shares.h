#ifndef INSTRUMENT_RECORD_SHARES_H
#define INSTRUMENT_RECORD_SHARES_H

#include <jansson.h>

// The parts that time is split into. A share below `low` is LOW, and one above `high` is HIGH.
typedef struct {
    const char *key, *field, *title;
    int depth; // 1 for a part of the last one at depth 0, and so on
    double low, high;
} TimeShare;

enum {
    SHARE_MPI,
    SHARE_MPI_IMBALANCE,
    SHARE_COMPUTATION,
    SHARE_OPENMP,
    SHARE_OPENMP_IMBALANCE,
    SHARE_SERIAL,
    // These two cut across the others.
    SHARE_IO,
    SHARE_OFF_CPU,
    SHARES
};
extern const TimeShare TIME_SHARES[SHARES];

// One rank's times in the profile's focus: the rank itself, or one of its regions.
json_t *judged_times(const json_t *record, json_t *rank);

#endif
