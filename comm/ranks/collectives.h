// MPI's collectives, in forms that yield the core while they wait.
#ifndef COMM_RANKS_COLLECTIVES_H
#define COMM_RANKS_COLLECTIVES_H

#include "comm/ranks/failure.h"

void wait_for(MPI_Request *request);

void all_barrier(MPI_Comm comm);
void all_broadcast(void *data, int bytes, int root, MPI_Comm comm);
// In place, and in chunks that suit MPI's int counts.
void all_reduce(void *data, int64_t count, MPI_Datatype type, MPI_Op op, MPI_Comm comm);
double all_reduce_figure(double figure, MPI_Op op, MPI_Comm comm);
bool all_true(bool mine, MPI_Comm comm);
// `all` receives `bytes` from each rank.
void all_gather(const void *mine, int bytes, void *all, MPI_Comm comm);

// Gives every rank the code and message of the lowest rank whose code is not 0. Returns how many
// ranks had one, and the lowest in `first`.
int agree_on_failure(MPI_Comm comm, int *code, char *message, int message_size, int *first);

#endif
