// Resident memory over time, in a fixed number of slices.
#ifndef INSTRUMENT_PRELOAD_FOOTPRINT_H
#define INSTRUMENT_PRELOAD_FOOTPRINT_H

#include <jansson.h>

void footprint_measure(double seconds_since_start);
// Adds `memory`, with `slice_seconds` and the most `bytes` in each slice.
void footprint_describe(json_t *rank);

#endif
