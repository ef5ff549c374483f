// Judges the solution of a system: whether rounding explains its residual, and whether a small
// residual says anything about it.
#ifndef APP_RUN_SOLUTION_H
#define APP_RUN_SOLUTION_H

#include "app/run/history.h"
#include "app/run/operands.h"

// Collective, while A's factors are in place. A generated A has no copy to compare them with, and
// is made not to be singular. Returns the library's code.
int solution_study_factors(const RunPlan *plan, const Multiplier *multiplier,
                           const Operands *operands, Conditioning *conditioning);
// Collective, once A is restored. Fails the job with the cause, and returns GRIDMUL_WRONG_RESULT or
// GRIDMUL_BREAKDOWN, unless X stands. `number` is the repetition's, as in blame_wrong_result.
int solution_judge(Job *job, const Multiplier *multiplier, const Operands *operands,
                   Conditioning conditioning, int64_t number, gridmul_verification *found);

#endif
