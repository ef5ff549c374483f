// Two sets of measurements side by side.
#ifndef APP_STUDY_COMPARISON_H
#define APP_STUDY_COMPARISON_H

#include <jansson.h>

#include "instrument/base/status.h"

// measurements.c. A record or a study's directory as `kind` and named `points`. Each point has
// `count`, `p25`, `median` and `p75` of its samples, a `status`, a `problem`, `phases` and `facts`,
// and one from a run's record its `operation`.
json_t *measurements_load(const char *path, Status *status);

// comparison.c. Prints the comparison. Returns the number of regressions, or -1 if no point is in
// both.
int comparison_print(const json_t *old, const json_t *new, double threshold_percent);

#endif
