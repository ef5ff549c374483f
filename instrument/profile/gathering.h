// Sums the ranks' figures into a record's `profile`, one rank at a time.
#ifndef INSTRUMENT_PROFILE_GATHERING_H
#define INSTRUMENT_PROFILE_GATHERING_H

#include "instrument/profile/places.h"

typedef struct {
    json_t *ranks, *events, *pairs, *calls, *files;
    Places places;
    int64_t dropped;
} Gathering;

Gathering gathering_begin(void);
// In the order of ranks. It takes `rank` over.
void gathering_take(Gathering *gathering, json_t *rank);
void gathering_finish(Gathering *gathering, json_t *record, const char *focus);

#endif
