// Takes over the last strips of another rank's pass. It copies their operands here, multiplies them
// as the owner would have, to the same bits, and writes them back.
#ifndef KERNELS_ASSISTANT_H
#define KERNELS_ASSISTANT_H

#include <sys/types.h>

#include "kernels/offer.h"

typedef struct {
    Product product;  // this rank's, whose workspace is free while it waits
    double flop_rate; // of one thread
    Buffer copies;
    atomic_int error; // the errno of a copy that failed, which leaves the owner's C unfinished
} Assistant;

int64_t assistant_bytes(const Blocking *blocking, int threads);
// The owners' kernel and blocking must be those of `product`. False when there is no memory.
bool assistant_create(Assistant *assistant, const Product *product, double flop_rate);
void assistant_destroy(Assistant *assistant);

// Each thread does as much of the pass `serial` as it can before the owner would have got there.
// Returns the flops done, and 0 when too little is left to be worth the copying.
double assistant_visit(Assistant *assistant, Offer *offer, int64_t serial, pid_t owner);

#endif
