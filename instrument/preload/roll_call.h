// Finds out whether every rank has the profiler, before any of them relies on that.
#ifndef INSTRUMENT_PRELOAD_ROLL_CALL_H
#define INSTRUMENT_PRELOAD_ROLL_CALL_H

#include <stdbool.h>

#include "instrument/profile/exchange.h"

// Collective among the ranks that have it, which all get the same answer. One of them says so when
// others are missing. Call it straight after MPI_Init, with errors set to return.
bool roll_call(const Exchange *world);
// Takes this rank's names from the name service, once no other rank needs them.
void roll_call_end(void);

#endif
