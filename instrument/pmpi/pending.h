// Nonblocking operations between their start and their completion, found by request handle.
#ifndef INSTRUMENT_PMPI_PENDING_H
#define INSTRUMENT_PMPI_PENDING_H

#include "instrument/profile/meetings.h"
#include "instrument/profile/peers.h"
#include "instrument/profile/routine.h"

typedef enum { PENDING_SEND = 1, PENDING_RECEIVE, PENDING_COLLECTIVE, PENDING_FILE } PendingKind;

typedef struct {
    MPI_Request request;
    PendingKind kind; // 0 marks a free place
    bool persistent, active, cancelling;
    FileAccess access;
    Dependency need;
    int me, peer, peer_offset; // named as in Peers
    int64_t bytes;
    Meeting meeting;
    // Of a persistent collective. It owns these, since the caller's arguments may not last.
    Peers *peers;
    int64_t *bytes_by_peer;
    Side side;
} Pending;

// NULL when the table is full, which the profile then says.
Pending *pending_add(MPI_Request request, PendingKind kind);
Pending *pending_find(MPI_Request request);
void pending_remove(Pending *pending);

#endif
