// A multiply whose workspace does not fit in memory is cut into slabs, which are planned and
// multiplied one after another. Everything here is local, and the same on every rank.
#ifndef COMM_SUMMA_SLABS_H
#define COMM_SUMMA_SLABS_H

#include "comm/layout/matrix.h"
#include "comm/plan/cache.h"
#include "instrument/base/status.h"

// C = alpha * A * B + beta * C, with op() applied.
typedef struct {
    Scalar alpha, beta;
    Matrix of[OPERANDS];
} Gemm;

// Where a call's plans come from.
typedef struct {
    Problem problem; // its type, sizes and layouts are set for each slab
    uint64_t key;    // of the rest of the problem
    PlanCache *cache;
    const Plan *given; // used in place of a search, unless it is NULL
    bool may_cut;
} Planner;

enum { ALONG_M, ALONG_N, ALONG_K, DIRECTIONS };

typedef struct {
    const Gemm *gemm;
    int64_t parts[DIRECTIONS];
    double node_bytes, ring_bytes; // the most that any slab's plan takes
} Slabs;

int64_t gemm_extent(const Gemm *gemm, int direction);
// There is nothing to multiply: C is empty, or alpha or k is 0.
bool gemm_is_idle(const Gemm *gemm);

// Fails the status when the settings allow no grid. Otherwise false means that nothing fits.
bool slabs_choose(Planner *planner, const Gemm *gemm, int rank, Slabs *slabs, Status *status);
int64_t slabs_count(const Slabs *slabs);
Gemm slabs_at(const Slabs *slabs, int64_t index, int rank);
// NULL when the settings allow no grid. The plan lasts until the next one is asked for.
const Plan *slab_plan(Planner *planner, const Gemm *slab, uint64_t *key);

#endif
