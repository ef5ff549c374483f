// Where this rank's time goes, by region: MPI, OpenMP and the rest.
#ifndef INSTRUMENT_PROFILE_LEDGER_H
#define INSTRUMENT_PROFILE_LEDGER_H

#include <stdbool.h>
#include <stdint.h>

enum { MAX_REGIONS = 128, REGION_NAME_SIZE = 96 };

// Detail that did not fit in the profiler's fixed tables.
enum {
    DROPPED_REGIONS = 1,
    DROPPED_EVENTS = 2,
    DROPPED_REQUESTS = 4,
    DROPPED_CHANNELS = 8,
    DROPPED_MEETINGS = 16,
    DROPPED_TRAFFIC = 32,
    DROPPED_MARKS = 64,
};

typedef struct {
    char name[REGION_NAME_SIZE];
    int64_t entries;
    double seconds, mpi, imbalance, openmp, openmp_imbalance;
} Region;

typedef struct {
    bool counting;            // MPI calls are being profiled
    bool threaded;            // several threads may be in MPI at once
    bool awaiting_collective; // the call being recorded waited for one
    bool found_nothing;       // the last call was a test or probe that came up empty
    unsigned dropped;
    int current, region_count; // region 0 is whatever lies outside the others
    int most_threads;
    const char *focus; // the region that the verdict judges, or NULL for the whole run
    double begin, collective_seconds;
    Region regions[MAX_REGIONS];
} Ledger;

extern Ledger ledger;

void ledger_lock(void);
void ledger_unlock(void);

#endif
