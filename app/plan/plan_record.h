// What a plan tells the user: its choices, its warnings and its figures.
#ifndef APP_PLAN_PLAN_RECORD_H
#define APP_PLAN_PLAN_RECORD_H

#include "app/plan/run_plan.h"

// Replaces the config's autos by the plan's choices.
void plan_resolve_config(const RunPlan *run, const Machine *machine, Config *config);
void plan_add_warnings(const Config *config, const Machine *machine, const RunPlan *run,
                       json_t *warnings);
// A record's `plan`.
json_t *plan_describe(const RunPlan *run, const Machine *machine);
// For a record with its `config` and `plan`: warns if the first repetition would outlast
// run.seconds or the SLURM job, and gives a size that would not.
void plan_warn_of_overrun(json_t *record);

#endif
