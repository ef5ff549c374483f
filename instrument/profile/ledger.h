// Where this rank's time goes, by region: MPI, OpenMP and the rest.
#ifndef INSTRUMENT_PROFILE_LEDGER_H
#define INSTRUMENT_PROFILE_LEDGER_H

#include <stdbool.h>
#include <stdint.h>

#include "instrument/profile/routine.h"

// What happens while the profile is paused goes to a region that no record has.
enum { MAX_REGIONS = 128, PAUSED_REGION = MAX_REGIONS, REGION_NAME_SIZE = 96 };

// Detail that did not fit in the profiler's fixed tables, or that MPI would not tell.
enum {
    DROPPED_REGIONS = 1,
    DROPPED_EVENTS = 2,
    DROPPED_REQUESTS = 4,
    DROPPED_CHANNELS = 8,
    DROPPED_MEETINGS = 16,
    DROPPED_TRAFFIC = 32,
    DROPPED_MARKS = 64,
    DROPPED_CALLERS = 128,
    DROPPED_SAMPLES = 256,
    DROPPED_ANSWERS = 512,
};

typedef struct {
    char name[REGION_NAME_SIZE];
    int64_t entries;
    double seconds, mpi, imbalance, openmp, openmp_imbalance;
    double mpi_io;      // a part of `mpi`
    double io, off_cpu; // parts of the rest
} Region;

typedef struct {
    int64_t calls, bytes;
    double seconds;
} FileUse;

typedef struct {
    bool counting;            // MPI calls are being profiled
    bool locating;            // and so are the places that they come from
    bool awaiting_collective; // the call being recorded waited for one
    bool found_nothing;       // the last call was a test or probe that came up empty
    FileAccess awaiting_file; // what the call being recorded waited for
    int site;                 // where it came from
    unsigned dropped;
    int current, region_count; // region 0 is whatever lies outside the others
    int most_threads;
    const char *focus; // the region that the verdict judges, or NULL for the whole run
    double begin, collective_seconds;
    FileUse system_files[ACCESSES], mpi_files[ACCESSES];
    Region regions[MAX_REGIONS + 1];
} Ledger;

extern Ledger ledger;

static inline bool ledger_is_paused(void)
{
    return ledger.current == PAUSED_REGION;
}

// Guards all of the profiler's tables.
void ledger_lock(void);
bool ledger_try_lock(void);
// False in a signal handler that has interrupted the holder.
bool ledger_may_lock(void);
void ledger_unlock(void);

#endif
