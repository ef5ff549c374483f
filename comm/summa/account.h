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

// Either function may be NULL.
typedef struct {
    void (*flops_done)(void *context, double flops);
    void (*step_done)(void *context, const StepTiming *step);
    void *context;
} Observer;

// It adds up over the multiplies since it began.
typedef struct {
    Observer observer; // the caller sets it
    StepTiming total, open[MAX_SLOTS];
    double sum_seconds; // from the last product until the layers were summed; NaN without layers
    int64_t mpi_bytes, shared_bytes;
} Account;

Account account_begin(Observer observer);
// A local product that began then has just ended.
void account_product(Account *account, Engine *engine, int64_t step, double begin);
void account_step(Account *account, const Engine *engine, int64_t step,
                  const PanelTiming panels[2]);
// The sum began to be waited for then, if there was one.
void account_end(Account *account, const Engine *engine, double sum_begin);

#endif
