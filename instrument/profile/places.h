// Names the ranks' call sites and samples, and sums them by place in the source.
#ifndef INSTRUMENT_PROFILE_PLACES_H
#define INSTRUMENT_PROFILE_PLACES_H

#include <jansson.h>
#include <stdbool.h>

typedef struct {
    json_t *sites, *system_sites;
    json_t *work;         // functions, and system calls by the function that makes them
    json_t *work_by_rank; // each rank's longest of those
    json_t *libraries;
    bool located, sampled;
} Places;

Places places_begin(void);
// Also names the places in the rank's `state`.
void places_take(Places *places, json_t *rank);
// Adds `sites`, `system_sites`, `functions` and `libraries`; and `late_in` and `extra_in` to the
// profile's ranks.
void places_finish(Places *places, json_t *profile);

#endif
