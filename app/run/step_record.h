// The root's steps of the last repetition, as a record has them.
#ifndef APP_RUN_STEP_RECORD_H
#define APP_RUN_STEP_RECORD_H

#include <jansson.h>

#include "comm/api/gridmul.h"
#include "comm/plan/plan.h"

void record_steps(json_t *record, const Plan *plan, const gridmul_timings *timings,
                  const gridmul_step *steps, int64_t count);

#endif
