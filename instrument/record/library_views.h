// What the text, the page and the verdict take from `profile.libraries`.
#ifndef INSTRUMENT_RECORD_LIBRARY_VIEWS_H
#define INSTRUMENT_RECORD_LIBRARY_VIEWS_H

#include <jansson.h>

// Its rows, with `where`, their `share` of all ranks' time, and `drop_in`, which says whether
// `gridmul accelerate` takes them over. The caller frees them.
json_t *view_libraries(const json_t *record);
// Why the table is missing or incomplete, or NULL. The caller frees it.
char *libraries_note(const json_t *record);
// Says what `gridmul accelerate` would gain, if ScaLAPACK or ELPA takes a real share of the time.
void advise_on_drop_in(json_t *record);

#endif
