#include "comm/ranks/requests.h"

#include <assert.h>

#include "instrument/region.h"

void requests_arrange(Requests *requests, MPI_Comm comm, int64_t capacity, Arena *arena)
{
    *requests = (Requests){.comm = comm, .capacity = (int)capacity};
    requests->handles = arena_take(arena, capacity * (int64_t)sizeof(MPI_Request));
    requests->statuses = arena_take(arena, capacity * (int64_t)sizeof(MPI_Status));
    requests->pending = arena_take(arena, capacity * (int64_t)sizeof(int *));
    requests->completed = arena_take(arena, capacity * (int64_t)sizeof(int));
}

static MPI_Request *new_request(Requests *requests, int64_t bytes, int *pending)
{
    assert(requests->count < requests->capacity && bytes <= LARGEST_MESSAGE);
    ++*pending;
    requests->pending[requests->count] = pending;
    requests->handles[requests->count] = MPI_REQUEST_NULL;
    return &requests->handles[requests->count++];
}

// Messages are matched by their order, so after a failure none is posted and none completes.
// Whoever needs one then reaches a wait, which leaves the call.
void requests_send(Requests *requests, const void *data, int64_t bytes, int rank, int tag,
                   int *pending)
{
    MPI_Request *request = new_request(requests, bytes, pending);
    if (!mpi_has_failed())
        mpi_note(MPI_Isend(data, (int)bytes, MPI_BYTE, rank, tag, requests->comm, request));
}

void requests_receive(Requests *requests, void *data, int64_t bytes, int rank, int tag,
                      int *pending)
{
    MPI_Request *request = new_request(requests, bytes, pending);
    if (!mpi_has_failed())
        mpi_note(MPI_Irecv(data, (int)bytes, MPI_BYTE, rank, tag, requests->comm, request));
}

bool requests_poll(Requests *requests)
{
    int done = 0, kept = 0;
    if (requests->count == 0 || mpi_has_failed() ||
        !mpi_note(MPI_Testsome(requests->count, requests->handles, &done, requests->completed,
                               requests->statuses)) ||
        done <= 0)
        return false;
    for (int i = 0; i < done; i++)
        --*requests->pending[requests->completed[i]];
    for (int i = 0; i < requests->count; i++)
        if (requests->handles[i] != MPI_REQUEST_NULL) {
            requests->handles[kept] = requests->handles[i];
            requests->pending[kept++] = requests->pending[i];
        }
    requests->count = kept;
    return true;
}

void requests_await(Requests *requests)
{
    assert(requests->count > 0);
    polling_begin();
    for (int64_t turn = 0; !requests_poll(requests); turn++)
        wait_pause(turn);
    polling_end(0);
}
