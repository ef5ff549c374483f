// Calls and their time, by region, call and size bucket.
#ifndef INSTRUMENT_PROFILE_EVENTS_H
#define INSTRUMENT_PROFILE_EVENTS_H

#include <jansson.h>

#include "instrument/profile/routine.h"

// `bytes` rounded down to its three highest bits.
int64_t size_bucket(int64_t bytes);
void events_add(const Callee *routine, int64_t bytes, double begin, double end);

// Adds this rank's `events`, and its time by call as `calls`.
void events_describe(json_t *rank);
// Sums one rank's events into `totals`, an object with a member for each event.
void events_merge(json_t *totals, const json_t *events);
// The totals as an array, longest first, with their shares of MPI time and of `wall_seconds`.
json_t *events_finish(json_t *totals, double wall_seconds);

#endif
