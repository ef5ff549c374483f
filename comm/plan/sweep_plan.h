// The plan of a solve or a factorization. Its matrix stays where it is, so there is little to
// choose but the depth of a step. No MPI.
#ifndef COMM_PLAN_SWEEP_PLAN_H
#define COMM_PLAN_SWEEP_PLAN_H

#include "comm/plan/candidate.h"

// A row panel is held transposed, so that k runs along the columns of both.
typedef enum { COLUMN_PANEL, ROW_PANEL, PANEL_KINDS } PanelKind;

// The target's rows that a column panel spans, or its columns that a row panel spans. "After"
// follows the direction of the sweep.
typedef enum { SPAN_ALL, SPAN_AFTER_STEP, SPAN_FROM_STEP, SPAN_THROUGH_STEP } Span;

typedef struct {
    int64_t extent;  // the indices that the steps go over
    int64_t columns; // of a step; 0 leaves it to the plan, and otherwise every rank is a maker too
    int widening;    // how many columns of a panel each of those makes
    Span spans[PANEL_KINDS];
    bool pivots;
    Operand mirrored; // whose panels come from the ranks across the grid's diagonal, or OPERANDS
} SweepShape;

// For updates of a column-major matrix in a cyclic layout. Of the problem, it reads the settings,
// the machine and the memory.
Plan sweep_plan(const Problem *problem, ElementType type, const Layout *target, SweepShape shape);
// A step's pivots and diagonal block.
int64_t sweep_header_bytes(const Plan *plan);
// The memory that a rank needs to move panels into shares.
int64_t sweep_moving_bytes(const Plan *plan, int ranks);

#endif
