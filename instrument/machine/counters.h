// Hardware counters where the machine has them, and the kernel's own counts everywhere.
#ifndef INSTRUMENT_MACHINE_COUNTERS_H
#define INSTRUMENT_MACHINE_COUNTERS_H

#include <jansson.h>
#include <stdbool.h>

// Threads inherit counters, so call this before any start.
void counters_open(void);
void counters_start(void);
// Adds `counters`, `counters_note` and `peak_memory_bytes`.
void counters_describe(json_t *rank);
// Why there are no hardware counters, or NULL when there are.
const char *counters_missing_reason(void);
// The seconds that a thread has run and has waited for a core, from its schedstat file. A kernel
// that does not keep these figures gives both as 0. False if the file cannot be read.
bool scheduler_times_read(const char *path, double *running, double *queued);

#endif
