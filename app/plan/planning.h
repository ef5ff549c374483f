#ifndef APP_PLAN_PLANNING_H
#define APP_PLAN_PLANNING_H

#include "app/io/matrix_file.h"
#include "app/plan/machine.h"

// The same on every rank, but that only the root's machine is calibrated.
typedef struct {
    MatrixFile files[OPERANDS];
    Machine machine;
    RunPlan plan;
} Planning;

// Checks the inputs, the outputs in `output_keys` and the memory, and gives every rank the plan.
// Everything that a run can refuse is refused here. Collective, after job_survey.
bool job_plan(Job *job, const char *output_keys, Planning *planning);

#define TOO_LITTLE_SHARED_MEMORY                                                                   \
    "shared memory is too small for the panels, so summa.transport = mpi is used; enlarge "        \
    "/dev/shm or lower summa.panel"

#endif
