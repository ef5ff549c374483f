// The profiler's own thread. It looks after sampling and memory, and saves an unfinished job.
#ifndef INSTRUMENT_PRELOAD_WATCHER_H
#define INSTRUMENT_PRELOAD_WATCHER_H

#include <jansson.h>

#include "instrument/preload/rescue.h"

void watcher_start(void);
void watcher_stop(void);
// Returns once the profile is safe, or after a few seconds. Async-signal-safe.
void watcher_report_ending(const Ending *ending);
// For ProfileOptions.
void watcher_describe(json_t *rank);

#endif
