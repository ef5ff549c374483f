// Each thread's present or last MPI call, for a job that does not finish. Use it under the lock.
#ifndef INSTRUMENT_PMPI_WHEREABOUTS_H
#define INSTRUMENT_PMPI_WHEREABOUTS_H

#include <jansson.h>

#include "instrument/profile/peers.h"

// Whom a call needs, in the ranks of `peers`.
typedef struct {
    NeedKind need;
    const Peers *peers;
    int peer, tag;
} Partner;

void whereabouts_enter(int site, double now, Partner partner, const MPI_Request *requests,
                       int request_count);
void whereabouts_leave(double now);
// Since when a thread has been in one call, or has polled in vain. Infinite if none is.
double whereabouts_stuck_since(double now);
// The call that has lasted longest, or else the last one, with what it `needs`; or NULL. It makes
// no MPI call.
json_t *whereabouts_describe(double now);

#endif
