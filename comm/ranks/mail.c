#include "comm/ranks/mail.h"

#include <assert.h>

#include "comm/ranks/world.h"
#include "instrument/region.h"

void mail_arrange(Mail *mail, MPI_Comm comm, int64_t capacity, Arena *arena)
{
    *mail = (Mail){.comm = comm, .capacity = (int)capacity};
    mail->requests = arena_take(arena, capacity * (int64_t)sizeof(MPI_Request));
    mail->statuses = arena_take(arena, capacity * (int64_t)sizeof(MPI_Status));
    mail->pending = arena_take(arena, capacity * (int64_t)sizeof(int *));
    mail->completed = arena_take(arena, capacity * (int64_t)sizeof(int));
}

static MPI_Request *new_request(Mail *mail, int64_t bytes, int *pending)
{
    assert(mail->count < mail->capacity && bytes <= LARGEST_MESSAGE);
    ++*pending;
    mail->pending[mail->count] = pending;
    return &mail->requests[mail->count++];
}

void mail_send(Mail *mail, const void *data, int64_t bytes, int rank, int tag, int *pending)
{
    MPI_Isend(data, (int)bytes, MPI_BYTE, rank, tag, mail->comm, new_request(mail, bytes, pending));
}

void mail_receive(Mail *mail, void *data, int64_t bytes, int rank, int tag, int *pending)
{
    MPI_Irecv(data, (int)bytes, MPI_BYTE, rank, tag, mail->comm, new_request(mail, bytes, pending));
}

bool mail_poll(Mail *mail)
{
    int done = 0, kept = 0;
    if (mail->count > 0)
        MPI_Testsome(mail->count, mail->requests, &done, mail->completed, mail->statuses);
    if (done <= 0)
        return false;
    for (int i = 0; i < done; i++)
        --*mail->pending[mail->completed[i]];
    for (int i = 0; i < mail->count; i++)
        if (mail->requests[i] != MPI_REQUEST_NULL) {
            mail->requests[kept] = mail->requests[i];
            mail->pending[kept++] = mail->pending[i];
        }
    mail->count = kept;
    return true;
}

void mail_await(Mail *mail)
{
    assert(mail->count > 0);
    polling_begin();
    for (int64_t turn = 0; !mail_poll(mail); turn++)
        wait_pause(turn);
    polling_end(0);
}
