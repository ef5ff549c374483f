// Times a run's phases into its record.
#ifndef APP_RUN_PHASE_H
#define APP_RUN_PHASE_H

#include "app/job/job.h"

typedef struct {
    const char *name;
    double begin;
} Phase;

Phase phase_begin(const char *name);
// Collective. A rank that only waited gives `took_part` as false.
void phase_end(Job *job, Phase phase, bool took_part);
// Collective. NaN stands for a rank that took no part.
void phase_record(Job *job, const char *name, double seconds);
// Local. Lists every phase as not yet measured.
void phases_outline(json_t *record);

#endif
