#include "kernels/offer.h"

#include <sched.h>

#include "instrument/region.h"

int64_t offer_bytes(int threads)
{
    return (int64_t)sizeof(Offer) + threads * (int64_t)sizeof(Share);
}

void offer_open(Offer *offer, const Pass *pass)
{
    offer->pass = *pass;
    offer->serial++;
}

static void await_visitors(const Offer *offer, Poll poll)
{
    polling_begin();
    while (offer->visitors > 0) {
        if (poll.function)
            poll.function(poll.context, 0);
        sched_yield();
    }
    polling_end_assisted();
}

double offer_close(Offer *offer, Poll poll)
{
    offer->serial++;
    if (offer->visitors > 0)
        await_visitors(offer, poll);
    return (double)atomic_exchange(&offer->flops_taken, 0);
}

int64_t offer_current(const Offer *offer)
{
    int64_t serial = offer->serial;
    return serial % 2 ? serial : 0;
}

// Each side writes its own counter and then reads the other's, so at least one sees the other.
bool offer_enter(Offer *offer, int64_t serial)
{
    offer->visitors++;
    if (offer->serial == serial)
        return true;
    offer->visitors--;
    return false;
}

void offer_leave(Offer *offer, double flops_taken)
{
    offer->flops_taken += (int64_t)flops_taken;
    offer->visitors--;
}
