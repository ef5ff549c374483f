// The wall time under each function by which the program entered a shared library.
#ifndef INSTRUMENT_PROFILE_LIBRARIES_H
#define INSTRUMENT_PROFILE_LIBRARIES_H

#include <jansson.h>

#include "instrument/code/unwinder.h"

// On each rank, from one thread at a time. They add `library_calls` and `untraced_seconds`.
void libraries_add(const Trail *trail, double seconds, bool in_mpi);
void libraries_describe(json_t *rank);

// On the root. `totals` is an object, which the second takes over to make `profile.libraries`.
void libraries_take(json_t *totals, const json_t *rank);
json_t *libraries_finish(json_t *totals);

#endif
