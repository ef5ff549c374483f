// Messages in flight, all tested by one MPI call. Only requests_await blocks.
#ifndef COMM_RANKS_REQUESTS_H
#define COMM_RANKS_REQUESTS_H

#include "comm/ranks/failure.h"
#include "kernels/matrix/arena.h"

// MPI's counts are ints.
enum { LARGEST_MESSAGE = 1 << 30 };

typedef struct {
    MPI_Comm comm;
    int count, capacity;
    MPI_Request *handles;
    MPI_Status *statuses;
    int **pending, *completed;
} Requests;

void requests_arrange(Requests *requests, MPI_Comm comm, int64_t capacity, Arena *arena);
// Each raises `*pending` by one until the message is done.
void requests_send(Requests *requests, const void *data, int64_t bytes, int rank, int tag,
                   int *pending);
void requests_receive(Requests *requests, void *data, int64_t bytes, int rank, int tag,
                      int *pending);
// True when a message has completed.
bool requests_poll(Requests *requests);
// Polls until a message has completed.
void requests_await(Requests *requests);

#endif
