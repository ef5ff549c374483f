// Which machine this process is on.
#ifndef INSTRUMENT_MACHINE_HOST_H
#define INSTRUMENT_MACHINE_HOST_H

#include <jansson.h>
#include <stdint.h>

// The same for all processes under one running kernel, whatever host names they see.
uint64_t machine_identity(void);
// Adds the facts of a record's `machine` that need no MPI library.
void host_describe(json_t *machine);
// The words that this process was started with.
json_t *own_command(void);

#endif
