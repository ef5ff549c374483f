// Holds the machine to account: for wrong results, slow ranks and too low a rate.
#ifndef APP_RUN_ACCEPTANCE_H
#define APP_RUN_ACCEPTANCE_H

#include "app/job/job.h"
#include "app/run/history.h"

// Local. Fails the job, naming the repetition, or the warm-up for a number under 1, and the host.
void blame_wrong_result(Job *job, const char *message, gridmul_verification found, int64_t number);
// The same for a solve, whose residual shows no rank or host.
void blame_wrong_solution(Job *job, gridmul_verification found, int64_t number);
// Collective. Adds slow ranks and a weak verification to the record. `flops` are this rank's in one
// repetition, or NaN on every rank when that is not known.
void judge_repetitions(Job *job, const History *history, double flops);
// Local. Fails the job on the root for a rate under run.min_gflops.
void require_rate(Job *job);

#endif
