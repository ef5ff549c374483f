#include "instrument/profile/exchange.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "instrument/base/memory.h"
#include "instrument/base/status.h"
#include "instrument/profile/routine.h"

void exchange_check(const char *call, int outcome)
{
    char text[MPI_MAX_ERROR_STRING] = "";
    int kind, length;
    if (outcome == MPI_SUCCESS)
        return;
    if (PMPI_Error_class(outcome, &kind) == MPI_SUCCESS)
        PMPI_Error_string(kind, text, &length);
    fflush(NULL);
    fprintf(stderr, ERROR_PREFIX "the profiler's own %s failed: %s\n", call, text);
    // The launcher drops output that it has not read by the time of an abort.
    usleep(100000);
    // The wrapper would report this as the program's own abort.
    ((__typeof__(&PMPI_Abort))next_definition("PMPI_Abort"))(MPI_COMM_WORLD, EXIT_MACHINE);
    _exit(EXIT_MACHINE);
}

bool exchange_test(MPI_Request *request)
{
    int done = 0;
    EXCHANGE(Test, request, &done, MPI_STATUS_IGNORE);
    return done;
}

void exchange_wait(MPI_Request *request)
{
    while (!exchange_test(request))
        sched_yield();
}

void exchange_borrow_world(Exchange *exchange)
{
    exchange->comm = MPI_COMM_WORLD;
    EXCHANGE(Comm_rank, MPI_COMM_WORLD, &exchange->rank);
    EXCHANGE(Comm_size, MPI_COMM_WORLD, &exchange->size);
}

void exchange_open(Exchange *exchange)
{
    MPI_Request request;
    exchange_borrow_world(exchange);
    EXCHANGE(Comm_idup, MPI_COMM_WORLD, &exchange->comm, &request);
    exchange_wait(&request);
}

// A duplicate would run the program's callbacks for attributes.
void exchange_leave_world(Exchange *exchange)
{
    MPI_Group everyone;
    MPI_Comm own;
    EXCHANGE(Comm_group, MPI_COMM_WORLD, &everyone);
    int made = PMPI_Comm_create(MPI_COMM_WORLD, everyone, &own) == MPI_SUCCESS, all_made = made;
    EXCHANGE(Group_free, &everyone);
    exchange_reduce(exchange, &all_made, 1, MPI_INT, MPI_MIN);
    if (all_made)
        exchange->comm = own;
    else if (made)
        EXCHANGE(Comm_free, &own);
}

void exchange_close(Exchange *exchange)
{
    if (exchange->comm != MPI_COMM_WORLD)
        EXCHANGE(Comm_free, &exchange->comm);
}

void exchange_reduce(const Exchange *exchange, void *data, int count, MPI_Datatype type, MPI_Op op)
{
    MPI_Request request;
    EXCHANGE(Iallreduce, MPI_IN_PLACE, data, count, type, op, exchange->comm, &request);
    exchange_wait(&request);
}

void exchange_texts(const Exchange *exchange, const char *text,
                    void (*take)(const char *text, void *context), void *context)
{
    MPI_Request request;
    int length = (int)strlen(text) + 1;
    int *lengths = allocate(exchange->rank == 0 ? (size_t)exchange->size : 1, sizeof(int));
    EXCHANGE(Igather, &length, 1, MPI_INT, lengths, 1, MPI_INT, 0, exchange->comm, &request);
    exchange_wait(&request);
    if (exchange->rank != 0) {
        EXCHANGE(Isend, text, length, MPI_CHAR, 0, EXCHANGE_TAG, exchange->comm, &request);
        exchange_wait(&request);
    } else {
        take(text, context);
    }
    for (int rank = 1; rank < exchange->size && exchange->rank == 0; rank++) {
        char *theirs = allocate((size_t)lengths[rank], 1);
        EXCHANGE(Irecv, theirs, lengths[rank], MPI_CHAR, rank, EXCHANGE_TAG, exchange->comm,
                 &request);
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
        EXCHANGE(Irecv, &in, 1, MPI_CHAR, (all->rank + all->size - distance) % all->size,
                 EXCHANGE_TAG, all->comm, &requests[0]);
        EXCHANGE(Isend, &out, 1, MPI_CHAR, (all->rank + distance) % all->size, EXCHANGE_TAG,
                 all->comm, &requests[1]);
        exchange_wait(&requests[0]);
        exchange_wait(&requests[1]);
    }
    usleep(50000);
}
