// Plans a multiply from where its matrices lie: which grid, which of them it uses in place, and
// which it moves first. No MPI.
#ifndef COMM_SUMMA_PLACING_H
#define COMM_SUMMA_PLACING_H

#include "comm/layout/distribution.h"
#include "comm/summa/planner.h"

// C = alpha * A * B + beta * C, with op() applied.
typedef struct {
    ElementType type;
    Scalar alpha, beta;
    Distributed of[OPERANDS];
} Call;

typedef struct {
    Plan plan;
    bool found, fits;
    bool moves[OPERANDS];
    double node_bytes, ring_bytes; // of workspace, and the part of that in rings
    double seconds;                // predicted
} Placing;

// `grid` has the caller's rows, columns and layers. `memory` is the limit for a node.
Placing placing_choose(const Call *call, const Side grid[3], const Settings *settings,
                       const Site *site, double memory);

#endif
