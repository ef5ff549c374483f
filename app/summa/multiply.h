// SUMMA on a rows x cols x layers grid.
#ifndef APP_SUMMA_MULTIPLY_H
#define APP_SUMMA_MULTIPLY_H

#include "app/summa/plan.h"
#include "comm/layer_sum.h"
#include "comm/panel_stream.h"

typedef struct {
    int64_t depth;
    // For A and B. A panel with one owner does not travel, and its assembly is its packing.
    double panel_seconds[2], blocked_seconds[2];
    double gemm_seconds;
} StepTiming;

typedef struct {
    const Plan *plan;
    const Grid *grid;
    PanelStream streams[2];
    Product product;
    LayerSum sum;
    Poll observer; // told of flops as they are done
    // Of the latest multiply.
    StepTiming *steps, total;
    int64_t steps_kept;
    double sum_seconds;
    int64_t mpi_bytes, shared_bytes;
} Summa;

// Collective; every rank gets the same result. Destroy it whatever that is.
GroupResult summa_create(Summa *summa, const Plan *plan, const Grid *grid, const Blocking *blocking,
                         int threads, int64_t steps_kept);
void summa_destroy(Summa *summa);

// c = alpha * a * b + beta * c, on this rank's parts of op(A), op(B) and C. Collective.
void summa_multiply(Summa *summa, Scalar alpha, View a, View b, Scalar beta, View c);

#endif
