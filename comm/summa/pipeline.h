// Keeps one multiply's panels and sums flowing around its products, and times them.
#ifndef COMM_SUMMA_PIPELINE_H
#define COMM_SUMMA_PIPELINE_H

#include "comm/summa/account.h"
#include "comm/summa/gemm.h"

typedef struct {
    Engine *engine;
    Account *account;
    bool layered;
    View target; // this layer's product: C itself, unless layers are summed
    int64_t steps, first_banded_step, bands;
    // Unless triangle.side is WHOLE, the operand `triangular` is confined to `triangle`, which is
    // in the global indices of the multiply.
    Operand triangular;
    Triangle triangle;
} Pipeline;

// The rows and columns of the target that a product updates.
typedef struct {
    Range rows, cols;
} Band;

// A step is multiplied in runs of k that have one owner in each of A and B. The order of k is free,
// so they start with the one that has least far to come. The order depends on the plan alone, never
// on what has arrived, and so a repeated multiply gives the same bits.
typedef struct {
    Range range;
    int64_t length, count, first;
} Runs;

// Starts the first panels on their way, unless the plan has them published as they are made.
void pipeline_open(Pipeline *pipeline, Engine *engine, Account *account, const Gemm *gemm);
// Moves what messages it can, and never blocks.
void pipeline_poll(void *pipeline);
Band pipeline_whole(const Pipeline *pipeline);
Band pipeline_band(const Pipeline *pipeline, int64_t index);
Runs pipeline_runs(const Pipeline *pipeline, int64_t step);
Range runs_at(const Runs *runs, int64_t index);
// Waits for op(A)[rows, k], or for the transpose of op(B)[k, rows].
Panel pipeline_panel(Pipeline *pipeline, Operand operand, Range rows, Range k);
// target[band] = beta * target[band] + alpha * a * b^T, where the panels start at index `k`.
void pipeline_product(Pipeline *pipeline, int64_t step, int64_t k, Scalar alpha, Panel a, Panel b,
                      Scalar beta, Band band);
// Gives the oldest step's slots to a later one.
void pipeline_release(Pipeline *pipeline, int64_t step);
// Hands the band that has just been multiplied to the sum of the layers.
void pipeline_sum_band(Pipeline *pipeline);
// Releases the banded steps, and waits until C is complete and this rank's sends are done.
void pipeline_close(Pipeline *pipeline);

#endif
