// The strips that are left of one thread's share of a pass. The rank's own threads claim them from
// the front, and other ranks from the back.
#ifndef KERNELS_SHARE_H
#define KERNELS_SHARE_H

#include <stdatomic.h>
#include <stdint.h>

#include "kernels/simd.h"

// A range of them.
typedef struct {
    int64_t first, end;
} Strips;

typedef struct {
    _Alignas(CACHE_LINE) atomic_bool locked;
    int64_t first;
    atomic_int_fast64_t next, end;
} Share;

// Nobody else may be using the share.
void share_reset(Share *share, int64_t first, int64_t end);
// May be out of date by the time it returns.
Strips share_left(const Share *share);
// False when nothing is left.
bool share_claim_front(Share *share, int threads, Strips *claim);
// False when some of the claim has gone to someone else.
bool share_claim_back(Share *share, Strips claim);

#endif
