#include "comm/ranks/collectives.h"

#include <limits.h>
#include <string.h>

#include "instrument/region.h"
#include "kernels/matrix/integers.h"

enum { REDUCE_CHUNK = 1 << 20, SHORT_BYTES = 256 };

// A collective cannot be cancelled, so after a failure MPI may still write to its buffer. Short
// buffers are usually on the stack, which is gone by then, so MPI gets this copy instead.
static _Thread_local _Alignas(16) char short_copy[SHORT_BYTES];

static void *lend(void *data, int64_t bytes)
{
    return bytes <= SHORT_BYTES ? memcpy(short_copy, data, (size_t)bytes) : data;
}

static void take_back(void *data, int64_t bytes)
{
    if (bytes <= SHORT_BYTES)
        memcpy(data, short_copy, (size_t)bytes);
}

void wait_for(MPI_Request *request)
{
    if (*request == MPI_REQUEST_NULL)
        return;
    polling_begin();
    int done = 0;
    for (int64_t turn = 0; !mpi_note(MPI_Test(request, &done, MPI_STATUS_IGNORE)) || !done; turn++)
        wait_pause(turn);
    polling_end(0);
}

void all_barrier(MPI_Comm comm)
{
    MPI_Request request;
    mpi_require(MPI_Ibarrier(comm, &request));
    wait_for(&request);
}

void all_broadcast(void *data, int bytes, int root, MPI_Comm comm)
{
    MPI_Request request;
    if (bytes == 0)
        return;
    mpi_require(MPI_Ibcast(lend(data, bytes), bytes, MPI_BYTE, root, comm, &request));
    wait_for(&request);
    take_back(data, bytes);
}

void all_reduce(void *data, int64_t count, MPI_Datatype type, MPI_Op op, MPI_Comm comm)
{
    int size;
    mpi_require(MPI_Type_size(type, &size));
    for (int64_t first = 0; first < count; first += REDUCE_CHUNK) {
        MPI_Request request;
        char *chunk = (char *)data + first * size;
        int64_t length = min64(REDUCE_CHUNK, count - first);
        mpi_require(MPI_Iallreduce(MPI_IN_PLACE, lend(chunk, length * size), (int)length, type, op,
                                   comm, &request));
        wait_for(&request);
        take_back(chunk, length * size);
    }
}

double all_reduce_figure(double figure, MPI_Op op, MPI_Comm comm)
{
    all_reduce(&figure, 1, MPI_DOUBLE, op, comm);
    return figure;
}

bool all_true(bool mine, MPI_Comm comm)
{
    return all_reduce_figure(mine, MPI_MIN, comm) != 0;
}

void all_gather(const void *mine, int bytes, void *all, MPI_Comm comm)
{
    MPI_Request request;
    mpi_require(MPI_Iallgather(mine, bytes, MPI_BYTE, all, bytes, MPI_BYTE, comm, &request));
    wait_for(&request);
}

int agree_on_failure(MPI_Comm comm, int *code, char *message, int message_size, int *first)
{
    int rank, failures = (int)all_reduce_figure(*code != 0, MPI_SUM, comm);
    if (failures == 0)
        return 0;
    mpi_require(MPI_Comm_rank(comm, &rank));
    *first = (int)all_reduce_figure(*code != 0 ? rank : INT_MAX, MPI_MIN, comm);
    all_broadcast(code, sizeof *code, *first, comm);
    all_broadcast(message, message_size, *first, comm);
    return failures;
}
