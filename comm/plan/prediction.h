// What a call will cost, added up operation by operation. Each function does nothing when the
// prediction is NULL, as it is in a real call. No MPI.
#ifndef COMM_PLAN_PREDICTION_H
#define COMM_PLAN_PREDICTION_H

#include "comm/layout/matrix.h"
#include "comm/plan/cost.h"

typedef struct {
    const Machine *machine; // has the rates to time by; NULL when only the workspace is wanted
    TimeCost time;
    // Values that reach a rank from another, summed over ranks; and those on the busiest link.
    double network_bytes, shared_bytes, link_bytes;
    int groups[OPERANDS]; // that each operand of the last multiply passes among
    double steps;
    Workspace workspace; // the most of any operation
    int64_t panel;       // of the first multiply or sweep, as are the slots
    int slots;
    bool moves_result; // some of the work is on a copy of the result in another layout
} Prediction;

// `planned_for` is the machine that the plan was made for, and `scratch` a node's bytes of that.
void predict_workspace(Prediction *prediction, const Plan *plan, const Machine *planned_for,
                       double scratch);
void predict_multiply(Prediction *prediction, const Plan *plan, const Matrix operands[OPERANDS]);
// A sweep that `factors` has fewer rows in each step, and one that `pivots` is LU.
void predict_sweep(Prediction *prediction, const Plan *plan, const Matrix *target, bool factors,
                   bool pivots);
void predict_move(Prediction *prediction, const Layout *to, const Matrix *from);
void predict_swaps(Prediction *prediction, const Matrix *matrix, int64_t swaps);
void predict_scaling(Prediction *prediction, const Matrix *matrix);
// The fewest bytes that any classical multiply of these sizes with balanced work must move.
double predict_least_bytes(const Plan *plan);

#endif
