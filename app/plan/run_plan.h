// The plan of a whole run: the library's, and what the executable holds around it. No MPI.
#ifndef APP_PLAN_RUN_PLAN_H
#define APP_PLAN_RUN_PLAN_H

#include "app/config/options.h"
#include "comm/task/task.h"

typedef struct {
    TaskPlan library;
    bool sequential, verify;
    bool root_populates, root_gathers;
    bool reads_c; // beta is not 0, or a file gives the triangle that is not computed
    bool keeps_c; // the initial C is needed again
    bool keeps_a; // A is needed again after its factors have replaced it, and comes from a file
} RunPlan;

typedef struct {
    double root, other; // peak resident bytes of rank 0, and of the largest other rank
    double node;        // of the root's node, counting shared panels once
} MemoryCost;

static inline const MatrixOperation *plan_operation(const RunPlan *plan)
{
    return task_operation(plan->library.task);
}

// The config's sizes and type must be resolved; this settles those that go by a share of memory.
// Fails for a grid that cannot exist, and a share that holds nothing.
bool plan_make(Config *config, const Machine *machine, RunPlan *plan, Status *status);
MemoryCost plan_memory(const RunPlan *plan, const Machine *machine);
bool plan_fits(const RunPlan *plan, const Machine *machine);
// Fails with what is needed, what there is, and what would fit.
bool plan_check_memory(const Config *config, const Machine *machine, const RunPlan *plan,
                       Status *status);
// Of an operand as it is stored: spread over the grid, or whole on one rank.
Layout plan_stored_layout(const RunPlan *plan, Operand operand, bool whole);

#endif
