#ifndef INSTRUMENT_RECORD_VERDICT_H
#define INSTRUMENT_RECORD_VERDICT_H

#include <jansson.h>

#define SHARED_CORES_ADVICE                                                                        \
    "Run it again on cores of its own, as with srun --exclusive; top shows what else runs on "     \
    "that host."

void verdict_add(json_t *record);

#endif
