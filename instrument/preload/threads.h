// The program's threads: each is sampled, and the kernel tells how long it waited for a CPU.
#ifndef INSTRUMENT_PRELOAD_THREADS_H
#define INSTRUMENT_PRELOAD_THREADS_H

#include <jansson.h>

// Looks for new threads if their number has changed, and at all of them now and then. The caller
// is left out, unless it is the main thread.
void threads_survey(double now);
void threads_stop(double now);
// Adds `busy_threads`, `cpu_mask` and `run_queue_share`.
void threads_describe(json_t *rank);

#endif
