// Regroupings of a profile that both the text and the page show. The caller frees each.
#ifndef INSTRUMENT_RECORD_VIEWS_H
#define INSTRUMENT_RECORD_VIEWS_H

#include <jansson.h>

#include "instrument/base/text.h"

// Each region's times, as means over all ranks.
json_t *view_regions(const json_t *record);
// By ascending size: `bytes`, `calls`, `seconds`, and the last two as shares of all events.
// Only events of `call` count, unless it is NULL.
json_t *view_sizes(const json_t *record, const char *call);
// `call` and `seconds`, longest first.
json_t *view_calls(const json_t *record);
// As "12.5 (3)", for `which` of "min" and "max".
Label counter_extreme(const json_t *counter, const char *which);

bool has_slow_links(const json_t *record);
// A sentence for each slow node and link, slowest first, or else one that says what was found.
json_t *view_link_findings(const json_t *record);

// The matrix.operation of a run, a plan or a study.
const char *record_operation(const json_t *record);
// What one repetition of a run is called: "multiply", or the operation.
const char *record_work(const json_t *record);
// What a run's profile judges, as "lu, sum of 3". It is empty for another program's.
Label record_focus(const json_t *record);
// Of a solve, as "81.0% of the cores' 230.1 GFlop/s".
Label peak_text(const json_t *record);
// A run that was given a time, or that repeated for ten seconds.
bool is_long_run(const json_t *record);

#endif
