// One thread's part in a pass over C. A block of A stays in L2 while slivers of B pass through L1,
// and a strip is one block times one sliver.
#ifndef KERNELS_PRODUCT_WORKER_H
#define KERNELS_PRODUCT_WORKER_H

#include "kernels/product/pass.h"
#include "kernels/product/share.h"

typedef struct {
    bool polls;
    char *block, *sliver;
    int64_t held_block, tiles; // which block of A the strip points at, and its height
    Strip strip;
    Prefetch ahead[PREFETCHES], first_sliver;
    double unreported_flops, pack_seconds[2];
} Worker;

// The product's workspace starts with an area for each thread.
int64_t worker_area_bytes(const ProductSpec *spec);
char *worker_area(const Product *product, int thread);
Share *worker_share(const Product *product, int thread);

Worker worker_of(const Pass *pass, int thread);
// Strips are numbered along each block in turn.
void worker_multiply_strips(const Pass *pass, Worker *worker, const Share *share, Strips claim);
void worker_count_packing(Pass *pass, const Worker *worker, int threads);

#endif
