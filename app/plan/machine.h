// Gathers the machine facts that the planner takes.
#ifndef APP_PLAN_MACHINE_H
#define APP_PLAN_MACHINE_H

#include "app/job/job.h"
#include "app/plan/run_plan.h"

// The facts of a running job, whose ranks take their places on the grid node after node. The
// config's type must be resolved. Collective.
Machine machine_of_job(const Job *job);
// The machine that `plan` and `sweep --dry-run` imagine: nodes like this one. No MPI.
Machine machine_imagined(const Config *config, const Placement *placement, int ranks,
                         int ranks_per_node);

// NULL when run.calibration is not set, or when status is.
json_t *calibration_load(const Config *config, Status *status);
void calibration_add_warnings(const json_t *calibration, json_t *warnings);
// Replaces the assumed rates by those that the record has. NULL changes nothing.
void machine_calibrate(Machine *machine, const Config *config, const json_t *calibration);
// Sets the kernel's rate from a float64 measurement, unless that is NaN.
void machine_set_rate(Machine *machine, const Config *config, double float64_rate);

#endif
