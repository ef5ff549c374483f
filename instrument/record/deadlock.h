// Who waits for whom, from the calls that ranks were in when a job ended.
#ifndef INSTRUMENT_RECORD_DEADLOCK_H
#define INSTRUMENT_RECORD_DEADLOCK_H

#include <jansson.h>

// Adds `waits_for` to each rank's `state`, and to the record's `unfinished` the `deadlock`: ranks
// that each wait for the next, or null.
void deadlock_find(json_t *record);

#endif
