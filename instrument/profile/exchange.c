#include "instrument/profile/exchange.h"

#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "instrument/base/memory.h"

void exchange_wait(MPI_Request *request)
{
    for (int done = 0; PMPI_Test(request, &done, MPI_STATUS_IGNORE), !done;)
        sched_yield();
}

void exchange_open(Exchange *exchange)
{
    MPI_Request request;
    PMPI_Comm_idup(MPI_COMM_WORLD, &exchange->comm, &request);
    exchange_wait(&request);
    PMPI_Comm_rank(exchange->comm, &exchange->rank);
    PMPI_Comm_size(exchange->comm, &exchange->size);
}

void exchange_close(Exchange *exchange)
{
    PMPI_Comm_free(&exchange->comm);
}

void exchange_reduce(const Exchange *exchange, void *data, int count, MPI_Datatype type, MPI_Op op)
{
    MPI_Request request;
    PMPI_Iallreduce(MPI_IN_PLACE, data, count, type, op, exchange->comm, &request);
    exchange_wait(&request);
}

void exchange_texts(const Exchange *exchange, const char *text,
                    void (*take)(const char *text, void *context), void *context)
{
    MPI_Request request;
    int length = (int)strlen(text) + 1;
    int *lengths = allocate(exchange->rank == 0 ? (size_t)exchange->size : 1, sizeof(int));
    PMPI_Igather(&length, 1, MPI_INT, lengths, 1, MPI_INT, 0, exchange->comm, &request);
    exchange_wait(&request);
    if (exchange->rank != 0) {
        PMPI_Isend(text, length, MPI_CHAR, 0, 0, exchange->comm, &request);
        exchange_wait(&request);
    } else {
        take(text, context);
    }
    for (int rank = 1; rank < exchange->size && exchange->rank == 0; rank++) {
        char *theirs = allocate((size_t)lengths[rank], 1);
        PMPI_Irecv(theirs, lengths[rank], MPI_CHAR, rank, 0, exchange->comm, &request);
        exchange_wait(&request);
        take(theirs, context);
        free(theirs);
    }
    free(lengths);
}

void exchange_settle_connections(const Exchange *all)
{
    // Beyond this, connecting every pair costs more than the workaround is worth.
    enum { LARGEST_SETTLED_JOB = 256 };
    if (all->size == 1 || all->size > LARGEST_SETTLED_JOB)
        return;
    for (int distance = 1; distance < all->size; distance++) {
        char out = 0, in = 0;
        MPI_Request requests[2];
        PMPI_Irecv(&in, 1, MPI_CHAR, (all->rank + all->size - distance) % all->size, 0, all->comm,
                   &requests[0]);
        PMPI_Isend(&out, 1, MPI_CHAR, (all->rank + distance) % all->size, 0, all->comm,
                   &requests[1]);
        exchange_wait(&requests[0]);
        exchange_wait(&requests[1]);
    }
    usleep(50000);
}
