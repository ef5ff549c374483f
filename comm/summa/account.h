// Where the time and the bytes of a multiply went, on one rank.
#ifndef COMM_SUMMA_ACCOUNT_H
#define COMM_SUMMA_ACCOUNT_H

#include "comm/summa/engine.h"

typedef struct {
    int64_t depth;
    // For A and B. A panel with one owner does not travel, and its assembly is its packing.
    double panel_seconds[2], blocked_seconds[2];
    double gemm_seconds;
} StepTiming;

typedef struct {
    // The caller sets these three.
    Poll observer;     // told of flops as they are done
    StepTiming *steps; // of the first `steps_kept`
    int64_t steps_kept;
    StepTiming total, open[MAX_SLOTS];
    double sum_seconds; // from the last product until the layers were summed; NaN without layers
    int64_t mpi_bytes, shared_bytes;
} Account;

void account_begin(Account *account);
// A local product that began then has just ended.
void account_product(Account *account, Engine *engine, int64_t step, double begin);
void account_step(Account *account, const Engine *engine, int64_t step,
                  const PanelTiming panels[2]);
// The sum began to be waited for then, if there was one.
void account_end(Account *account, const Engine *engine, double sum_begin);

#endif
