// Cuts a multiply into slabs, which are planned and multiplied one after another, so that its
// workspace fits in memory and the copies that a triangle needs stay small. Everything here is
// local, and the same on every rank.
#ifndef COMM_SUMMA_SLABS_H
#define COMM_SUMMA_SLABS_H

#include "comm/plan/cache.h"
#include "comm/summa/gemm.h"
#include "instrument/base/status.h"

// Where a call's plans come from.
typedef struct {
    Problem problem; // its type, sizes and layouts are set for each slab
    uint64_t key;    // of the rest of the problem
    PlanCache *cache;
    const Plan *given; // used in place of a search, unless it is NULL
    bool may_cut;      // to fit in memory
} Planner;

typedef struct {
    const Gemm *gemm;
    int64_t lengths[DIRECTIONS];

} Slabs;

typedef struct {
    const Gemm *whole;
    Range ranges[DIRECTIONS]; // of the whole
    Gemm gemm;
} Slab;

// If nothing fits in memory, some slab needs more than there is. Fails the status when the settings
// allow no grid.
bool slabs_choose(Planner *planner, const Gemm *gemm, int rank, Slabs *slabs, Status *status);
int64_t slabs_along(const Slabs *slabs, int direction);
int64_t slabs_count(const Slabs *slabs);
void slabs_at(const Slabs *slabs, int64_t index, int rank, Slab *slab);
// NULL when the settings allow no grid. The plan lasts until the next one is asked for.
const Plan *slab_plan(Planner *planner, const Slab *slab, uint64_t *key);

#endif
