// What a gridmul_context holds.
#ifndef COMM_API_CONTEXT_H
#define COMM_API_CONTEXT_H

#include "comm/api/hazards.h"
#include "comm/api/options.h"
#include "comm/plan/cache.h"
#include "comm/summa/account.h"

// What the drop-in has decided for calls of one shape.
typedef struct {
    uint64_t key;
    double seconds; // that it has left such calls to ScaLAPACK for, by prediction, before deciding
    double saving;  // the share of ScaLAPACK's time that gridmul is predicted to save
    bool is_made, is_ours;
} Choice;

enum { CACHED_CHOICES = 1024 };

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
    bool is_imagined; // it has no ranks and its matrices no data, so it can only predict
    Plan plan;        // with has_plan, every multiply follows this, with no limit on memory
    uint64_t verification_seed;
    PlanCache plans;
    Choice choices[CACHED_CHOICES];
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
// Makes a context of zeros an imagined one, on this machine for this type.
void context_imagine(gridmul_context *context, const Machine *machine, ElementType type);
// The sizes must multiply to the number of ranks.
void context_set_grid(gridmul_context *context, int rows, int cols, int layers);

#endif
