// The summary of a profile: means over ranks, their levels, the efficiencies and one verdict.
#ifndef INSTRUMENT_RECORD_SUMMARY_H
#define INSTRUMENT_RECORD_SUMMARY_H

#include <jansson.h>

// Adds `summary` from the record's `profile`. Its totals cover the whole run; `summary.judged`
// has the same for the profile's focus, which is what the verdict is about.
void summary_add(json_t *record);
#endif
