// The multiplies of a run, each timed and then verified.
#ifndef APP_RUN_REPETITIONS_H
#define APP_RUN_REPETITIONS_H

#include "app/run/history.h"
#include "app/run/operands.h"

// Collective. False when a signal or the machine stopped it. A wrong result ends the repetitions
// and fails the job's status, but the run goes on to report. With `quiet_start`, progress is shown
// only after a few seconds.
bool repetitions_run(Job *job, const Planning *planning, const Multiplier *multiplier,
                     Operands *operands, History *history, bool quiet_start);

#endif
