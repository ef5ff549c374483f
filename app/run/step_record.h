// The root's steps of the last repetition, as a record has them.
#ifndef APP_RUN_STEP_RECORD_H
#define APP_RUN_STEP_RECORD_H

#include <jansson.h>

#include "comm/task/task.h"

void record_steps(json_t *record, const Plan *plan, const gridmul_timings *timings,
                  const gridmul_step *steps, int64_t count);
// The steps of other operations change their shape as they go, so they have only times.
void record_step_times(json_t *record, const MatrixOperation *operation, const Spent *spent,
                       const gridmul_step *steps, int64_t count);

#endif
