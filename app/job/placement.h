// How many threads each rank gets, where they run, and whether they are in each other's way.
#ifndef APP_JOB_PLACEMENT_H
#define APP_JOB_PLACEMENT_H

#include <jansson.h>

#include "app/config/config.h"
#include "comm/task/toolkit.h"
#include "instrument/machine/limits.h"
#include "instrument/machine/topology.h"

typedef struct {
    hwloc_topology_t topology;
    Limits limits;
    int threads;
    bool oversubscribed; // anywhere in the job
    bool bound_here;     // by gridmul rather than by the launcher
    hwloc_bitmap_t cpus;
    char thread_cpus[512]; // one list for each thread, separated by spaces
    char limit_warning[200], overlap_warning[700];
} Placement;

// Collective. `threads` may be AUTO.
void placement_settle(Placement *placement, const World *world, int64_t threads, bool bind);
json_t *placement_describe(const Placement *placement, const World *world);
// What `auto` would give each of `ranks` ranks that share this process's cores. No MPI.
int placement_predict_threads(const Placement *placement, int ranks);
// Reads the topology and the limits. No MPI.
void placement_survey(Placement *placement);
void placement_release(Placement *placement);

#endif
