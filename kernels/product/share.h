// The strips that are left of one thread's share of a pass. Any thread may claim them.
#ifndef KERNELS_PRODUCT_SHARE_H
#define KERNELS_PRODUCT_SHARE_H

#include <stdatomic.h>
#include <stdbool.h>

#include "kernels/matrix/integers.h"
#include "kernels/matrix/simd.h"

typedef struct {
    int64_t first, end;
} Strips;

typedef struct {
    _Alignas(CACHE_LINE) atomic_int_fast64_t next;
    int64_t first, end;
} Share;

// Returns false when nothing is left. The atomic add stalls until the last tile's stores are done,
// so claims are long, and shrink near the share's end to balance the threads.
static inline bool share_claim(Share *share, int threads, Strips *claim)
{
    enum { LONGEST_CLAIM = 32, CLAIMS_FOR_A_THREAD = 4 };
    int64_t left = share->end - atomic_load_explicit(&share->next, memory_order_relaxed);
    int64_t count = clamp64(left / CLAIMS_FOR_A_THREAD / threads, 1, LONGEST_CLAIM);
    claim->first = atomic_fetch_add_explicit(&share->next, count, memory_order_relaxed);
    claim->end = min64(claim->first + count, share->end);
    return claim->first < claim->end;
}

#endif
