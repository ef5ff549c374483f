// What a signal saves of a run: its record so far, with the repetitions that have been verified.
#ifndef APP_RUN_SNAPSHOT_H
#define APP_RUN_SNAPSHOT_H

#include "app/job/job.h"
#include "app/run/history.h"

typedef struct {
    const Job *job;
    const History *history; // changed under interrupt_lock only
    json_t *record;
} Snapshot;

// Local. From now on a signal saves the job's record as it is now.
void snapshot_take(Snapshot *snapshot);
// Local. The same, and saves the record, unless a signal has done so already.
void snapshot_save_final(Snapshot *snapshot, Status *status);
// Collective. Acts on a signal that any rank has had, and then ignores later ones.
void snapshot_close(Snapshot *snapshot, Job *job);

#endif
