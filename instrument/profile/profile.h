// Starts and finishes the profile, for gridmul itself and for the preload library alike.
#ifndef INSTRUMENT_PROFILE_PROFILE_H
#define INSTRUMENT_PROFILE_PROFILE_H

#include <jansson.h>

#include "instrument/base/status.h"
#include "instrument/profile/exchange.h"

typedef struct {
    bool count_calls;       // false leaves times by region, counters and memory
    const char *focus;      // the region to judge, or NULL for the whole run
    const char *trace_path; // or ""
    // For another program, whose call sites and files are followed too: adds what else is known.
    void (*describe_program)(json_t *rank);
} ProfileOptions;

// Collective, after MPI_Init. The exchange is the caller's to close, once the profile is finished.
Exchange *profile_start(const ProfileOptions *options);
void profile_stop(void);
// Collective, after the stop. Adds `profile` to the root's record. `flops` is this rank's, in the
// focus, or NaN.
void profile_finish(json_t *record, double flops, Status *status);
// This rank's figures so far, without the waits that only matching tells. Any thread may call it,
// with the lock held.
json_t *profile_so_far(void);

#endif
