// The profiler's own messages, before and after the program's. They use a private communicator,
// and yield the core while they wait, since the job may have more ranks than cores.
#ifndef INSTRUMENT_PROFILE_EXCHANGE_H
#define INSTRUMENT_PROFILE_EXCHANGE_H

#include <mpi.h>

typedef struct {
    MPI_Comm comm;
    int rank, size;
} Exchange;

void exchange_open(Exchange *exchange);
void exchange_close(Exchange *exchange);
void exchange_wait(MPI_Request *request);
void exchange_reduce(const Exchange *exchange, void *data, int count, MPI_Datatype type, MPI_Op op);

// MPICH over UCX tcp can hang in MPI_Finalize while a connection is being set up or drained. Call
// this just before it. Collective.
void exchange_settle_connections(const Exchange *all);

// Hands every rank's text to `take` on the root, one at a time and in order. Collective.
void exchange_texts(const Exchange *exchange, const char *text,
                    void (*take)(const char *text, void *context), void *context);

#endif
