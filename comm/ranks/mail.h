// Messages in flight, all tested by one MPI call. Nothing here blocks.
#ifndef COMM_RANKS_MAIL_H
#define COMM_RANKS_MAIL_H

#include <mpi.h>
#include <stdbool.h>

#include "kernels/matrix/arena.h"

// MPI's counts are ints.
enum { LARGEST_MESSAGE = 1 << 30 };
// Tags below this are for moving whole matrices. A multiply shares the rest among its operands.
enum { FIRST_MULTIPLY_TAG = 1 };

typedef struct {
    MPI_Comm comm;
    int count, capacity;
    MPI_Request *requests;
    MPI_Status *statuses;
    int **pending, *completed;
} Mail;

void mail_arrange(Mail *mail, MPI_Comm comm, int64_t capacity, Arena *arena);
// Each raises `*pending` by one until the message is done.
void mail_send(Mail *mail, const void *data, int64_t bytes, int rank, int tag, int *pending);
void mail_receive(Mail *mail, void *data, int64_t bytes, int rank, int tag, int *pending);
// True when a message has completed.
bool mail_poll(Mail *mail);
// Polls until one has.
void mail_await(Mail *mail);

#endif
