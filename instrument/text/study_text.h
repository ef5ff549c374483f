// What a study's printed report, page and files all name, so that they cannot disagree.
#ifndef INSTRUMENT_TEXT_STUDY_TEXT_H
#define INSTRUMENT_TEXT_STUDY_TEXT_H

#include <jansson.h>

#include "instrument/base/text.h"

// The fastest point of each size, and of each study if two are drawn together. An oversubscribed
// point is never one. The caller frees the array.
json_t *study_fastest_points(const json_t *study);
// Whether its points are of more than one size.
bool study_has_sizes(const json_t *study);
// As " for size 3000", or empty in a study of one size.
Label study_for_size(const json_t *study, const json_t *point);
// The file in the study's directory that has the point's settings, or "".
const char *study_settings_file(const json_t *study, const json_t *point);

#endif
