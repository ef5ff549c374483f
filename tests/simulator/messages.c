// MPI's calls for messages from one rank to another.
#include "tests/simulator/simulator.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

Request *start_send(const Comm *comm, const void *buffer, int count, MPI_Datatype type, int to,
                    int tag)
{
    size_t bytes = count * type_size(type);
    if (to == MPI_PROC_NULL)
        return copy_of(&(Request){.done = true}, sizeof(Request));
    Message *message = malloc(sizeof *message + bytes);
    *message = (Message){self->rank, comm->ranks[to], comm->me, tag, comm->context, .bytes = bytes};
    convert(message->data, bytes, (void *)buffer, count, type, true);
    return send_message(message);
}

Request *start_receive(const Comm *comm, void *buffer, int count, MPI_Datatype type, int from,
                       int tag)
{
    Request *request = malloc(sizeof *request);
    *request = (Request){from == MPI_PROC_NULL,
                         .buffer = buffer,
                         .rank = self->rank,
                         .source = from,
                         .tag = tag,
                         .count = count,
                         .type = type,
                         .context = comm->context};
    if (!request->done)
        post_receive(request);
    return request;
}

static void describe(const Message *message, MPI_Status *status)
{
    if (status != MPI_STATUS_IGNORE)
        *status = (MPI_Status){.count_lo = (int)message->bytes,
                               .MPI_SOURCE = message->source,
                               .MPI_TAG = message->tag};
}

void finish(Request *request, MPI_Status *status)
{
    await(request);
    Message *message = request->message;
    if (message && message->bytes > request->count * type_size(request->type))
        fputs("simulate: a message is truncated\n", stderr), abort();
    if (message)
        convert(message->data, message->bytes, request->buffer, request->count, request->type,
                false),
            describe(message, status);
    free(message), free(request);
}

MPI_Request handle_of(Request *request)
{
    return handle_new(request);
}
static MPI_Status *status_at(MPI_Status *statuses, int index)
{
    return statuses == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE : statuses + index;
}
static bool is_done(MPI_Request request)
{
    return ((Request *)object_of(request))->done;
}

#define BUFFER void *buffer, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm
#define START(what) start_##what(comm_of(comm), buffer, count, type, rank, tag)
DEFINE(Isend, const BUFFER, MPI_Request *request)
{
    PAUSED;
    *request = handle_of(START(send));
    return 0;
}
DEFINE(Irecv, BUFFER, MPI_Request *request)
{
    PAUSED;
    *request = handle_of(START(receive));
    return 0;
}
DEFINE(Send, const BUFFER)
{
    PAUSED;
    finish(START(send), MPI_STATUS_IGNORE);
    return 0;
}
DEFINE(Rsend, const BUFFER)
{
    return MPI_Send(buffer, count, type, rank, tag, comm);
}
DEFINE(Recv, BUFFER, MPI_Status *status)
{
    PAUSED;
    finish(START(receive), status);
    return 0;
}
DEFINE(Sendrecv, const void *from, int sent, MPI_Datatype sent_type, int to, int sent_tag, BUFFER,
       MPI_Status *status)
{
    PAUSED;
    Request *send = start_send(comm_of(comm), from, sent, sent_type, to, sent_tag);
    finish(START(receive), status), finish(send, MPI_STATUS_IGNORE);
    return 0;
}
DEFINE(Sendrecv_replace, void *buffer, int count, MPI_Datatype type, int to, int sent_tag, int rank,
       int tag, MPI_Comm comm, MPI_Status *status)
{
    return MPI_Sendrecv(buffer, count, type, to, sent_tag, buffer, count, type, rank, tag, comm,
                        status);
}
DEFINE(Wait, MPI_Request *request, MPI_Status *status)
{
    PAUSED;
    if (*request != MPI_REQUEST_NULL)
        finish(handle_free(request, MPI_REQUEST_NULL), status);
    return 0;
}
DEFINE(Waitall, int count, MPI_Request requests[], MPI_Status statuses[])
{
    PAUSED;
    for (int i = 0; i < count; i++)
        MPI_Wait(&requests[i], status_at(statuses, i));
    return 0;
}
DEFINE(Request_free, MPI_Request *request)
{
    ((Request *)handle_free(request, MPI_REQUEST_NULL))->abandoned = true;
    return 0;
}
DEFINE(Testall, int count, MPI_Request requests[], int *done, MPI_Status statuses[])
{
    PAUSED;
    for (int turn = *done = 0; turn < 2 && !*done; turn++) {
        if (turn)
            poll_begins();
        *done = 1;
        for (int i = 0; i < count; i++)
            *done &= requests[i] == MPI_REQUEST_NULL || is_done(requests[i]);
    }
    return *done ? MPI_Waitall(count, requests, statuses) : (poll_failed(), 0);
}
DEFINE(Test, MPI_Request *request, int *done, MPI_Status *status)
{
    return MPI_Testall(1, request, done, status);
}
DEFINE(Testsome, int count, MPI_Request requests[], int *done, int indices[], MPI_Status statuses[])
{
    PAUSED;
    bool any = false;
    poll_begins();
    for (int i = *done = 0; i < count; i++) {
        any |= requests[i] != MPI_REQUEST_NULL;
        if (requests[i] != MPI_REQUEST_NULL && is_done(requests[i]))
            MPI_Wait(&requests[i], status_at(statuses, *done)), indices[(*done)++] = i;
    }
    if (!any)
        *done = MPI_UNDEFINED;
    if (!*done)
        poll_failed();
    return 0;
}
DEFINE(Iprobe, int source, int tag, MPI_Comm comm, int *found, MPI_Status *status)
{
    PAUSED;
    poll_begins();
    const Message *message = probe(comm_of(comm)->context, source, tag);
    if ((*found = message != NULL))
        describe(message, status);
    else
        poll_failed();
    return 0;
}
DEFINE(Get_count, const MPI_Status *status, MPI_Datatype type, int *count)
{
    *count = status->count_lo / (int)type_size(type);
    return 0;
}
DEFINE(Get_elements_x, const MPI_Status *status, MPI_Datatype type, MPI_Count *count)
{
    *count = status->count_lo / (MPI_Count)type_size(type);
    return 0;
}
DEFINE(Test_cancelled, const MPI_Status *status, int *cancelled)
{
    *cancelled = 0;
    return 0;
}
