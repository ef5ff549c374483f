// Where the time and the bytes of a multiply went, on one rank.
#ifndef COMM_SUMMA_ACCOUNT_H
#define COMM_SUMMA_ACCOUNT_H

#include "comm/api/gridmul.h"
#include "comm/summa/engine.h"

// Either function may be NULL.
typedef struct {
    void (*flops_done)(void *data, double flops);
    void (*step_done)(void *data, const gridmul_step *step);
    void *data;
} Observer;

// The total adds up over the multiplies of one call. A panel with one owner does not travel, and
// its packing counts as its assembly.
typedef struct {
    Observer observer;
    gridmul_timings total;
    double panel_seconds, swap_seconds; // of a sweep: making its panels, and swapping rows
    gridmul_step open[MAX_SLOTS];       // the steps in flight
} Account;

// Adds to a time that is NaN until it applies.
void account_add(double *total, double seconds);
// Counts a local product that has just ended.
void account_product(Account *account, Engine *engine, int64_t step, double begin);
void account_step(Account *account, const Engine *engine, int64_t step,
                  const PanelTiming panels[2]);
// `sum_begin` is when the last product ended, and the wait for the sum of the layers began.
void account_end(Account *account, const Engine *engine, double sum_begin);

#endif
