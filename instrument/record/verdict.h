#ifndef INSTRUMENT_RECORD_VERDICT_H
#define INSTRUMENT_RECORD_VERDICT_H

#include <jansson.h>

void verdict_add(json_t *record);

#endif
