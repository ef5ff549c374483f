// A profile's places in the source, as rows for the text and the page. The caller frees each.
#ifndef INSTRUMENT_RECORD_SOURCE_VIEWS_H
#define INSTRUMENT_RECORD_SOURCE_VIEWS_H

#include <jansson.h>

// As "solve (solver.f90:12)", with its system call or its callers if it has them.
char *place_text(const json_t *place);

// A row for each stack of `profile.sites` or `profile.system_sites`, longest first, with `where`.
json_t *view_stacks(const json_t *sites);
// Says how to get the lines that the program's call sites lack; or is NULL.
const char *lines_note(const json_t *record);
// `profile.functions`, with `where` and `share`.
json_t *view_functions(const json_t *record);
// Of an unfinished job: `ranks` that were alike, what they were `doing`, and `seconds`.
json_t *view_states(const json_t *record);

#endif
