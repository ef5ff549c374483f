// The plan of a solve or a factorization. Its matrix stays where it is, so there is little to
// choose but the depth of a step. No MPI.
#ifndef COMM_PLAN_SWEEP_PLAN_H
#define COMM_PLAN_SWEEP_PLAN_H

#include "comm/plan/candidate.h"

// For steps over `extent` indices, which update a column-major matrix in a cyclic layout. Of the
// problem, it reads the settings, the machine and the memory. A `depth` of 0 leaves that to the
// plan.
Plan sweep_plan(const Problem *problem, ElementType type, const Layout *target, int64_t extent,
                int64_t depth);
// The memory that a rank needs to move panels into shares.
int64_t sweep_moving_bytes(const Plan *plan, int ranks);

#endif
