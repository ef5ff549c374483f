// Holds the machine to account: for wrong results, slow ranks and too low a rate.
#ifndef APP_RUN_ACCEPTANCE_H
#define APP_RUN_ACCEPTANCE_H

#include "app/job/job.h"
#include "app/run/history.h"

#define ADVICE_ON_WRONG_RESULTS "run gridmul doctor on these nodes, and try summa.kernel = blis"

// Local. Returns the record's account of a wrong result, with its repetition, or its warm-up for a
// number under 1.
json_t *note_wrong_repetition(Job *job, int64_t number);
// Local. Fails the job for a wrong product, naming the repetition and the host.
void blame_wrong_result(Job *job, const char *message, gridmul_verification found, int64_t number);
// Collective. Adds slow ranks and a weak verification to the record. `flops` are this rank's in one
// repetition, or NaN on every rank when that is not known.
void judge_repetitions(Job *job, const History *history, double flops);
// Local. Fails the job on the root for a rate under run.min_gflops.
void require_rate(Job *job);
// Collective. Records the rate that the run's share of the peak is of.
void measure_peak(Job *job, ElementType type);

#endif
