// One benchmark's tables: every message size, on 2, 4, 8, ... and then all ranks.
#ifndef APP_NETWORK_LADDER_H
#define APP_NETWORK_LADDER_H

#include "app/job/job.h"
#include "app/network/operations.h"

// Fills `sizes` from bench.sizes, or from the range.
void bench_sizes(const Config *config, List *sizes);
// Collective. Prints and saves each row as it ends. False after a failure.
bool ladder_run(Job *job, const Operation *operation);

#endif
