// A plan for one multiply, and what follows from it. search.h makes one. No MPI.
#ifndef COMM_PLAN_PLAN_H
#define COMM_PLAN_PLAN_H

#include "comm/panels/layer_sum.h"
#include "comm/plan/grid.h"
#include "comm/plan/machine.h"
#include "comm/plan/settings.h"
#include "kernels/product/product.h"

typedef struct {
    Grid grid;
    ElementType type;
    bool idle;            // nothing to multiply: C is empty, or alpha or k is 0
    bool moves[OPERANDS]; // the operand is redistributed to the grid's layout, or C from it
    bool shared;          // panels pass through shared memory within a node
    bool packed;          // micro-kernels, not BLIS's public gemm
    bool packed_panels;   // panels travel in micro-kernel layout
    // Where panels are made step by step, as in a factorization: how many ranks of a line make each
    // of A's, and each of B's. Otherwise 0.
    int makers[2];
    int64_t header_bytes; // of such a panel of A
    int strassen;
    int64_t strassen_side; // see ProductSpec
    int64_t panel;         // the depth of a step, along k
    int64_t run;           // between two multiples of this, k has one owner in each of A and B
    bool merge;            // see PanelShape
    int slots;             // panels in flight: one being multiplied, and the lookahead
    // The last `tail` steps are multiplied band by band, so that layers can sum a finished band.
    int tail;
    int64_t band;
    Route routes[OPERANDS];
    double skipped; // the share of the products that a triangle leaves out, for predictions
    double node_bytes, ring_bytes; // of a node's workspace, and the part of that in rings
    double memory_load;            // the memory needed over the memory allowed, so up to 1 fits
} Plan;

// Sets the kernel, the transport and the levels of Strassen.
void plan_apply_settings(Plan *plan, const Settings *settings, const Machine *machine);
// The cost model looks at rank 0, and needs that rank to have the most of everything.
Plan plan_aligned(const Plan *plan);
PanelShape plan_panel_shape(const Plan *plan, const Blocking *blocking, Operand operand,
                            Position at);
SumShape plan_sum_shape(const Plan *plan, Position at);
ProductSpec plan_product_spec(const Plan *plan, const Blocking *blocking, int threads, Position at);
int64_t plan_steps(const Plan *plan, Position at);
// How many rows of a rank's product, or columns, are cut into bands.
int64_t plan_banded_extent(const Plan *plan, Position at);
// The most additions that any term of an entry of C passes through.
int64_t plan_sum_depth(const Plan *plan);

#endif
