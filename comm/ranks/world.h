// A communicator's ranks and nodes, and collectives that yield the core while they wait.
// Everything here is collective unless it says otherwise.
#ifndef COMM_RANKS_WORLD_H
#define COMM_RANKS_WORLD_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

#include "comm/ranks/teams.h"
#include "kernels/matrix/buffer.h"

typedef struct {
    MPI_Comm comm;
    int rank, size;
    MPI_Comm node; // the ranks that can share memory with this one
    int node_rank, node_size;
    int node_id; // the node's lowest rank
    int largest_node;
    Teams nodes;
    int *scratch; // an int for each rank
    Buffer tables;
} World;

// The world uses `comm` itself. False when there is no memory; close it either way.
bool world_open(World *world, MPI_Comm comm);
void world_close(World *world);

// Local. One turn of a polling loop.
void wait_pause(int64_t turn);
// Local.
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
