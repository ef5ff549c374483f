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

// With a bandwidth that is not 0, the span ends that far beyond the step at the latest.
static inline Range span_range(Span span, bool backward, Range step, int64_t extent,
                               int64_t bandwidth)
{
    extent = bandwidth > 0 ? min64(extent, step.end + bandwidth) : extent;
    int64_t edge = (span == SPAN_FROM_STEP) != backward ? step.first : step.end;
    if (span == SPAN_ALL)
        return (Range){0, extent};
    return (span == SPAN_THROUGH_STEP) != backward ? (Range){0, edge} : (Range){edge, extent};
}

// What the makers of a panel do with it, as far as plans and predictions need to know.
typedef enum {
    ONLY_MOVED,
    SOLVED,    // with a triangle on the diagonal
    FACTORED,  // by Cholesky
    PIVOTED,   // by LU; its pivots and diagonal block then travel with it
    REFLECTED, // by QR
    SUMMED     // from a product with the target on every rank, which are all makers
} PanelWork;

typedef struct {
    Span span;
    PanelWork work;
    Operand operand;  // of the update, whose C is column-major
    bool is_mirrored; // its entries come from the ranks on or near the grid's diagonal
    int64_t bandwidth;
} SweptPanel;

// Lays out a routine's own memory, for a rank's part of the target and steps as `spec` has them.
typedef void (*ArrangeRoutine)(void *data, const ProductSpec *spec, Arena *arena);

typedef struct {
    SweptPanel panels[PANEL_KINDS];
    int64_t extent;  // the indices that the steps go over
    int64_t columns; // of a step; 0 leaves it to the plan
    int widening;    // how many columns of a panel each of those makes
    bool backward;
    ArrangeRoutine arrange; // or NULL
    void *data;
} SweepShape;

// For updates of a column-major matrix in a cyclic layout. Of the problem, it reads the settings,
// the machine and the memory.
Plan sweep_plan(const Problem *problem, ElementType type, const Layout *target,
                const SweepShape *shape);
// A step's pivots and diagonal block.
int64_t sweep_header_bytes(const Plan *plan);
// The memory that a rank needs to move panels into shares.
int64_t sweep_moving_bytes(const Plan *plan, int ranks);

#endif
