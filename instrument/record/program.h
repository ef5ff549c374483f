// What follows from the ranks of another program's profile.
#ifndef INSTRUMENT_RECORD_PROGRAM_H
#define INSTRUMENT_RECORD_PROGRAM_H

#include <jansson.h>

// Adds the counts of nodes and threads, whether they had cores enough, and the summary.
void program_conclude(json_t *record);

#endif
