// The pass that a rank is working on, where other ranks of the node can find it and take some over.
// Its pointers are the owner's. Memory that holds only zeros is a closed offer.
#ifndef KERNELS_OFFER_H
#define KERNELS_OFFER_H

#include "kernels/worker.h"

typedef struct Offer {
    _Alignas(CACHE_LINE) atomic_int_fast64_t serial; // odd while open
    atomic_int_fast64_t stage;                       // how far the owner has come; it sets this
    atomic_int visitors;
    atomic_int_fast64_t flops_taken;
    Pass pass;
    Share shares[]; // one for each of the owner's threads
} Offer;

int64_t offer_bytes(int threads);

// For the owner, which resets the shares first. Closing waits until every visitor has left, and
// returns the flops that they did.
void offer_open(Offer *offer, const Pass *pass);
double offer_close(Offer *offer, Poll poll);

// The serial of the pass on offer, or 0.
int64_t offer_current(const Offer *offer);
// False when that pass is over. Otherwise the offer stays as it is until the visitor leaves.
bool offer_enter(Offer *offer, int64_t serial);
void offer_leave(Offer *offer, double flops_taken);

#endif
