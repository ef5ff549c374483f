// A plan for one multiply, and what follows from it. planner.h makes one. No MPI.
#ifndef COMM_SUMMA_PLAN_H
#define COMM_SUMMA_PLAN_H

#include "comm/panels/shape.h"
#include "comm/summa/layer_sum.h"
#include "comm/summa/site.h"
#include "kernels/product/product.h"

typedef struct {
    Layout layout;
    ElementType type;
    bool idle;          // nothing to multiply: C is empty, or alpha or k is 0
    bool shared;        // panels pass through shared memory within a node
    bool packed;        // micro-kernels, not BLIS's public gemm
    bool packed_panels; // panels travel in micro-kernel layout
    int strassen;
    int64_t slab; // see ProductSpec
    int64_t panel;
    int64_t run; // ranges of k between its multiples have one owner in each of A and B
    bool merge;  // see PanelShape
    int slots;
    // The last `tail` steps are multiplied band by band, so that layers can sum a finished band.
    int tail;
    int64_t band;
    Route routes[OPERANDS];
} Plan;

// The cost model looks at rank 0, and needs it to have the most.
Plan plan_aligned(const Plan *plan);
PanelShape plan_panel_shape(const Plan *plan, const Blocking *blocking, Operand operand,
                            Position at);
SumShape plan_sum_shape(const Plan *plan, Position at);
ProductSpec plan_product_spec(const Plan *plan, const Blocking *blocking, int threads, Position at);
int64_t plan_steps(const Plan *plan, Position at);
// How many rows of a rank's product, or columns, are cut into bands.
int64_t plan_banded_extent(const Plan *plan, Position at);
double plan_rank_flops(const Plan *plan, Position at);
// The most additions that any term of an entry of C passes through.
int64_t plan_sum_depth(const Plan *plan);

#endif
