// What a gridmul_context holds, and what the drop-in and the executable may do with one besides
// what gridmul.h offers.
#ifndef COMM_API_CONTEXT_H
#define COMM_API_CONTEXT_H

#include "comm/api/hazards.h"
#include "comm/api/options.h"
#include "comm/plan/cache.h"
#include "comm/summa/account.h"

struct gridmul_context {
    World world;
    GridDim dims[3]; // the caller's rows, columns and layers
    Options options;
    // By type: the machine that all ranks plan for, and this rank's own kernel.
    Machine machines[ELEMENT_TYPES];
    Microkernel kernels[ELEMENT_TYPES];
    Blocking blockings[ELEMENT_TYPES];
    int default_threads;
    int most_threads; // of any rank in the latest call, which is the guess for the next one
    Engine *engine;
    bool owns_engine, has_plan, mpi_failed;
    Plan plan;                  // see context_use_plan
    uint64_t verification_seed; // the executable sets another for each repetition
    PlanCache plans;
    // Of the latest call.
    Status status;
    int64_t info;  // LAPACK's, after a breakdown
    Hazard hazard; // the gravest on any rank
    Account account;
    gridmul_verification verification;
};

// As gridmul_create_layered. A context that owns no engine must be lent one for each call.
int context_create(MPI_Comm comm, int rows, int cols, int layers, bool owns_engine,
                   gridmul_context **context);
// The sizes must multiply to the number of ranks.
void context_set_grid(gridmul_context *context, int rows, int cols, int layers);
// Makes every multiply follow `plan`, without a search or a limit on memory. The matrices must
// have the plan's sizes and layouts.
void context_use_plan(gridmul_context *context, const Plan *plan);

#endif
