// Where another program's profile goes.
#ifndef INSTRUMENT_PRELOAD_OUTPUTS_H
#define INSTRUMENT_PRELOAD_OUTPUTS_H

#include <jansson.h>
#include <limits.h>

typedef struct {
    char json[PATH_MAX], html[PATH_MAX], trace[PATH_MAX];
} Outputs;

// When one job runs several programs, the second's r.json is r.2.json, and so on.
void outputs_choose(Outputs *outputs);
// A record with the program's command, config and machine.
json_t *outputs_begin_record(const char *format, int ranks);
// Saves the record, and prints it on stderr.
void outputs_deliver(const Outputs *outputs, json_t *record);

#endif
