// Saves the profile of a job that will not reach MPI_Finalize. The rank that learns of the end
// leaves a flag, which the others look for; each saves its part, and the first puts them together.
// Everything here but the first and the last runs on the watcher's thread.
#ifndef INSTRUMENT_PRELOAD_RESCUE_H
#define INSTRUMENT_PRELOAD_RESCUE_H

#include <stdbool.h>

#include "instrument/code/capture.h"
#include "instrument/profile/exchange.h"

typedef struct {
    const char *reason;     // follows "rank 3", if `own`, or else stands alone
    bool own;               // this rank is the cause
    const Capture *capture; // of the thread that crashed, or NULL
} Ending;

// Collective.
void rescue_start(const Exchange *exchange);
// Saves this rank's part when that is due, or when another rank has asked for it.
void rescue_keep_up(double now);
// Returns once the profile is safe, and the process may end.
void rescue_now(const Ending *ending);
// The job has finished after all. For the root, once all ranks have stopped saving.
void rescue_discard(void);

#endif
