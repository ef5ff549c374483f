// The life of one wrapped MPI call.
#ifndef INSTRUMENT_PMPI_CALL_H
#define INSTRUMENT_PMPI_CALL_H

#include <errno.h>
#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "instrument/pmpi/whereabouts.h"
#include "instrument/profile/ledger.h"
#include "instrument/profile/routine.h"

enum { REQUESTS_ON_STACK = 16 };

// A count for each peer: from a list of either width, or else the same for all.
typedef struct {
    const void *list;
    bool wide;
    int64_t each;
} Counts;

#define COUNTS(list) ((Counts){list, sizeof *(list) > sizeof(int), 0})

// What a collective sends to each peer, when that is not simply the call's size.
typedef struct {
    bool given;
    Counts counts;
    const MPI_Datatype *types; // or NULL, for elements of `unit` bytes
    int64_t unit;
} Amounts;

typedef struct {
    const Callee *routine;
    int site;
    bool counted;
    int *error,
        kept_error; // errno, which takes a call to find, and what the program or MPI left there
    int64_t bytes;
    double begin, end;
    Amounts amounts;
    MPI_File file; // that is being closed
    // MPI overwrites the handles of finished requests, so they are copied first.
    int watched_count;
    MPI_Request *watched;
    void *heap;
    MPI_Request stack_requests[REQUESTS_ON_STACK];
    MPI_Status stack_statuses[REQUESTS_ON_STACK];
} MpiCall;

// True in gridmul itself, whose crash reports give the size of the call in progress.
extern bool arguments_are_trusted;

static inline void call_open(MpiCall *call, const Callee *routine)
{
    call_in_progress = (CallInProgress){.routine = routine};
    call->routine = routine;
    call->counted = ledger.counting;
    call->error = &errno;
    call->kept_error = *call->error;
    call->bytes = 0;
    call->amounts.given = false;
    call->watched_count = 0;
    call->watched = NULL;
    call->heap = NULL;
}

// Call it with the lock held, which it releases. `caller` is the wrapper's return address.
void call_start(MpiCall *call, const void *caller, Partner partner);
// The profiler's tables are locked from call_stop to call_record.
void call_stop(MpiCall *call);
void call_record(MpiCall *call);

#endif
