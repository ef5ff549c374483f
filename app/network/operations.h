// The MPI operations that `bench` times and `doctor` checks, with payloads that can be verified.
#ifndef APP_NETWORK_OPERATIONS_H
#define APP_NETWORK_OPERATIONS_H

#include "comm/ranks/world.h"
#include "kernels/matrix/buffer.h"

typedef enum {
    PINGPONG,
    SENDRECV,
    BCAST,
    ALLGATHER,
    ALLREDUCE,
    REDUCE_SCATTER,
    ALLTOALL,
    BARRIER,
    OPERATIONS
} Operation;

extern const char *const OPERATION_NAMES[OPERATIONS];

// One operation at one size, ready to be called again and again.
typedef struct {
    Operation operation;
    MPI_Comm comm;
    int rank, ranks, bytes;
    Buffer sent, received;
    int *counts; // for Reduce_scatter
} Trial;

// Reductions work on whole floats, and a barrier has no size.
bool operation_takes_size(Operation operation, int64_t bytes);
double operation_buffer_bytes(Operation operation, int ranks, int64_t bytes);

// Collective. False on every rank when any lacks the memory. Destroy it either way.
bool trial_create(Trial *trial, Operation operation, MPI_Comm comm, int64_t bytes);
void trial_destroy(Trial *trial);
void trial_call(const Trial *trial);
// Overwrites what was received, so that only a later call can make it right.
void trial_forget(const Trial *trial);
// Local.
bool trial_arrived_intact(const Trial *trial);

#endif
