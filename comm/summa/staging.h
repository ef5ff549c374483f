// Runs a multiply on the caller's matrices, slab by slab: redistributes the operands that the plan
// does not use in place, multiplies, and brings C back.
#ifndef COMM_SUMMA_STAGING_H
#define COMM_SUMMA_STAGING_H

#include "comm/summa/account.h"
#include "comm/summa/slabs.h"

typedef struct {
    // The caller sets these.
    Engine *engine;
    World *world;
    Planner planner;
    Slabs slabs;
    const Microkernel *kernel;
    const Blocking *blocking;
    int threads;
    // Of the slab that is arranged.
    Gemm slab;
    Matrix copies[OPERANDS]; // in the plan's layouts, of the operands that move
    char *for_moving;
    int64_t spare;     // bytes that later calls are likely to want of the workspace
    int64_t sum_depth; // the most of any slab so far
} Staging;

// Local. Makes room for every slab, and leaves the first one arranged.
Need staging_prepare(Staging *staging);
// Collective, once every rank is known to be prepared.
void staging_multiply(Staging *staging, Account *account);

#endif
