#include "kernels/share.h"

#include <sched.h>

#include "kernels/integers.h"

enum { LONGEST_CLAIM = 32, CLAIMS_FOR_A_THREAD = 4, SPINS_BEFORE_YIELDING = 1024 };

static void lock(Share *share)
{
    for (int turn = 0; atomic_exchange_explicit(&share->locked, true, memory_order_acquire); turn++)
        if (turn == SPINS_BEFORE_YIELDING) {
            sched_yield();
            turn = 0;
        }
}

static void unlock(Share *share)
{
    atomic_store_explicit(&share->locked, false, memory_order_release);
}

void share_reset(Share *share, int64_t first, int64_t end)
{
    share->first = first;
    atomic_store_explicit(&share->next, first, memory_order_relaxed);
    atomic_store_explicit(&share->end, end, memory_order_relaxed);
}

Strips share_left(const Share *share)
{
    return (Strips){share->next, share->end};
}

// The lock waits for the last tile's stores, so claims are long until the share nears its end.
bool share_claim_front(Share *share, int threads, Strips *claim)
{
    lock(share);
    *claim = share_left(share);
    int64_t count = (claim->end - claim->first) / CLAIMS_FOR_A_THREAD / threads;
    claim->end = min64(claim->end, claim->first + clamp64(count, 1, LONGEST_CLAIM));
    atomic_store_explicit(&share->next, claim->end, memory_order_relaxed);
    unlock(share);
    return claim->first < claim->end;
}

bool share_claim_back(Share *share, Strips claim)
{
    lock(share);
    bool untouched = share->end == claim.end && share->next <= claim.first;
    if (untouched)
        atomic_store_explicit(&share->end, claim.first, memory_order_relaxed);
    unlock(share);
    return untouched;
}
