// The predicted time and bytes of a sweep. docs/architecture.md derives the terms, under "The cost
// model". No MPI.
#ifndef COMM_PLAN_SWEEP_COST_H
#define COMM_PLAN_SWEEP_COST_H

#include "comm/plan/prediction.h"
#include "comm/plan/sweep_plan.h"

// Does nothing unless the prediction is timed.
void predict_sweep(Prediction *prediction, const Plan *plan, const Matrix *target,
                   const SweepShape *shape);

#endif
