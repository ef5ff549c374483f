#include "app/network/operations.h"

#include <stdlib.h>
#include <string.h>

#include "instrument/base/memory.h"
#include "kernels/matrix/integers.h"

const char *const OPERATION_NAMES[OPERATIONS] = {"PingPong",  "Sendrecv",  "Bcast",
                                                 "Allgather", "Allreduce", "Reduce_scatter",
                                                 "Alltoall",  "Barrier"};

static bool reduces(Operation operation)
{
    return operation == ALLREDUCE || operation == REDUCE_SCATTER;
}

bool operation_takes_size(Operation operation, int64_t bytes)
{
    return operation == BARRIER ? bytes == 0
                                : !reduces(operation) || bytes % (int64_t)sizeof(float) == 0;
}

static int64_t messages_in(Operation operation, int ranks, bool receiving)
{
    return operation == ALLTOALL || (operation == ALLGATHER && receiving) ? ranks : 1;
}

double operation_buffer_bytes(Operation operation, int ranks, int64_t bytes)
{
    return (double)bytes *
           (double)(messages_in(operation, ranks, false) + messages_in(operation, ranks, true));
}

// Never 0, which is what forgotten bytes hold. The prime keeps it from repeating with any page
// size.
static char payload_byte(int sender, int64_t position)
{
    return (char)(1 + (position + 37 * (int64_t)sender) % 251);
}

// Small whole numbers, so that their sum is exact in any order.
static float payload_float(int sender, int64_t position)
{
    return (float)(1 + position % 5 + sender % 3);
}

bool trial_create(Trial *trial, Operation operation, MPI_Comm comm, int64_t bytes)
{
    *trial = (Trial){.operation = operation, .comm = comm, .bytes = (int)bytes};
    MPI_Comm_rank(comm, &trial->rank);
    MPI_Comm_size(comm, &trial->ranks);
    bool allocated =
        buffer_allocate(&trial->sent, bytes * messages_in(operation, trial->ranks, false)) &&
        buffer_allocate(&trial->received, bytes * messages_in(operation, trial->ranks, true));
    if (!all_true(allocated, comm))
        return false;
    int64_t floats = bytes / (int64_t)sizeof(float);
    for (int64_t i = 0; i < floats && reduces(operation); i++)
        ((float *)trial->sent.data)[i] = payload_float(trial->rank, i);
    for (int64_t i = 0; i < trial->sent.bytes && !reduces(operation); i++)
        trial->sent.data[i] = payload_byte(trial->rank, i);
    trial->counts = allocate((size_t)trial->ranks, sizeof(int));
    for (int rank = 0; rank < trial->ranks; rank++)
        trial->counts[rank] = (int)(split_start(floats, trial->ranks, rank + 1) -
                                    split_start(floats, trial->ranks, rank));
    trial_forget(trial);
    return true;
}

void trial_destroy(Trial *trial)
{
    buffer_free(&trial->sent);
    buffer_free(&trial->received);
    free(trial->counts);
}

void trial_forget(const Trial *trial)
{
    memset(trial->received.data, 0, (size_t)trial->received.bytes);
}

void trial_call(const Trial *trial)
{
    char *sent = trial->sent.data, *received = trial->received.data;
    int bytes = trial->bytes, next = (trial->rank + 1) % trial->ranks;
    int previous = (trial->rank + trial->ranks - 1) % trial->ranks;
    MPI_Comm comm = trial->comm;
    switch (trial->operation) {
    case PINGPONG:
        for (int sender = 0; sender < 2; sender++) {
            if (trial->rank == sender)
                MPI_Send(sent, bytes, MPI_BYTE, next, 0, comm);
            else
                MPI_Recv(received, bytes, MPI_BYTE, next, 0, comm, MPI_STATUS_IGNORE);
        }
        break;
    case SENDRECV:
        MPI_Sendrecv(sent, bytes, MPI_BYTE, next, 0, received, bytes, MPI_BYTE, previous, 0, comm,
                     MPI_STATUS_IGNORE);
        break;
    case BCAST:
        MPI_Bcast(trial->rank == 0 ? sent : received, bytes, MPI_BYTE, 0, comm);
        break;
    case ALLGATHER:
        MPI_Allgather(sent, bytes, MPI_BYTE, received, bytes, MPI_BYTE, comm);
        break;
    case ALLREDUCE:
        MPI_Allreduce(sent, received, bytes / (int)sizeof(float), MPI_FLOAT, MPI_SUM, comm);
        break;
    case REDUCE_SCATTER:
        MPI_Reduce_scatter(sent, received, trial->counts, MPI_FLOAT, MPI_SUM, comm);
        break;
    case ALLTOALL:
        MPI_Alltoall(sent, bytes, MPI_BYTE, received, bytes, MPI_BYTE, comm);
        break;
    default:
        MPI_Barrier(comm);
    }
}

static bool sums_are_right(const Trial *trial)
{
    int64_t floats = trial->bytes / (int64_t)sizeof(float);
    bool scattered = trial->operation == REDUCE_SCATTER;
    int64_t first = scattered ? split_start(floats, trial->ranks, trial->rank) : 0;
    float at_zero = 0;
    for (int sender = 0; sender < trial->ranks; sender++)
        at_zero += payload_float(sender, 0);
    for (int64_t i = 0; i < (scattered ? trial->counts[trial->rank] : floats); i++)
        if (((const float *)trial->received.data)[i] !=
            at_zero + (float)trial->ranks * (payload_float(0, first + i) - payload_float(0, 0)))
            return false;
    return true;
}

bool trial_arrived_intact(const Trial *trial)
{
    Operation operation = trial->operation;
    if (reduces(operation))
        return sums_are_right(trial);
    if (operation == BCAST && trial->rank == 0)
        return true;
    int64_t offset = operation == ALLTOALL ? (int64_t)trial->rank * trial->bytes : 0;
    for (int message = 0; message < messages_in(operation, trial->ranks, true); message++) {
        int sender =
            operation <= SENDRECV ? (trial->rank + trial->ranks - 1) % trial->ranks : message;
        const char *received = trial->received.data + (int64_t)message * trial->bytes;
        for (int64_t i = 0; i < trial->bytes; i++)
            if (received[i] != payload_byte(sender, offset + i))
                return false;
    }
    return true;
}
