// Adds to a verdict where in the program its cause lies, and what else a reader should know.
#ifndef INSTRUMENT_RECORD_EXPLANATION_H
#define INSTRUMENT_RECORD_EXPLANATION_H

#include <jansson.h>

void explanation_add(json_t *record);

#endif
