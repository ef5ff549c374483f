// The profiler's own messages, before and after the program's. They yield the core while they wait,
// since the job may have more ranks than cores.
#ifndef INSTRUMENT_PROFILE_EXCHANGE_H
#define INSTRUMENT_PROFILE_EXCHANGE_H

#include <mpi.h>
#include <stdbool.h>

typedef struct {
    MPI_Comm comm;
    int rank, size;
} Exchange;

// The highest tag that every MPI allows, which a program is the least likely to have left in use.
enum { EXCHANGE_TAG = 32767 };

// Makes an MPI call of the profiler's own. The other ranks would wait for ever after one that has
// failed, so that ends the job, with a message.
#define EXCHANGE(call, ...) exchange_check("MPI_" #call, PMPI_##call(__VA_ARGS__))
void exchange_check(const char *call, int outcome);

// On a communicator of its own. Collective.
void exchange_open(Exchange *exchange);
// On MPI_COMM_WORLD itself, so that another program has as many communicators as it has alone.
void exchange_borrow_world(Exchange *exchange);
// Moves away from messages that the program has left behind, if a communicator is still to be had.
// Collective, with errors set to return.
void exchange_leave_world(Exchange *exchange);
void exchange_close(Exchange *exchange);
bool exchange_test(MPI_Request *request);
void exchange_wait(MPI_Request *request);
void exchange_reduce(const Exchange *exchange, void *data, int count, MPI_Datatype type, MPI_Op op);

// MPICH over UCX tcp can hang in MPI_Finalize while a connection is being set up or drained. Call
// this just before it. Collective.
void exchange_settle_connections(const Exchange *all);

// Hands every rank's text to `take` on the root, one at a time and in order. Collective.
void exchange_texts(const Exchange *exchange, const char *text,
                    void (*take)(const char *text, void *context), void *context);

#endif
