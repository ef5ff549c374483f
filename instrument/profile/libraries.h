// The wall time under each function by which the program entered a shared library.
#ifndef INSTRUMENT_PROFILE_LIBRARIES_H
#define INSTRUMENT_PROFILE_LIBRARIES_H

#include <jansson.h>

#include "instrument/code/unwinder.h"

// What the drop-in would do with the ScaLAPACK call that the sampled thread is in.
typedef struct {
    bool is_taken;
    float saving; // the share of the call's time
} Foresight;

// On the thread that is sampled.
void libraries_adopt_thread(void);
bool libraries_samples_this_thread(void);
void libraries_foresee(Foresight foresight);
// Async-signal-safe, and for any thread.
Foresight libraries_foresight(void);

// On each rank, from one thread at a time. They add `library_calls` and `untraced_seconds`.
void libraries_add(const Trail *trail, double seconds, bool in_mpi, Foresight foresight);
void libraries_describe(json_t *rank);

// On the root. `totals` is an object, which the second takes over to make `profile.libraries`.
void libraries_take(json_t *totals, const json_t *rank);
json_t *libraries_finish(json_t *totals);

#endif
