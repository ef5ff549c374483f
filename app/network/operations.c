#include "app/network/operations.h"

#include <stddef.h>
#include <strings.h>

static int next_rank(const CallArguments *with)
{
    return (with->rank + 1) % with->ranks;
}

static int previous_rank(const CallArguments *with)
{
    return (with->rank + with->ranks - 1) % with->ranks;
}

int rank_opposite(int rank, int ranks)
{
    int half = ranks / 2;
    return rank < half ? rank + half : rank < 2 * half ? rank - half : MPI_PROC_NULL;
}

static void receive(const CallArguments *with, int message, int sender)
{
    MPI_Recv(with->received + (ptrdiff_t)message * with->count, with->count, MPI_BYTE, sender,
             message, with->comm, MPI_STATUS_IGNORE);
}

static void ping_pong(const CallArguments *with)
{
    if (with->rank == 1)
        receive(with, 0, 0);
    MPI_Send(with->sent, with->count, MPI_BYTE, next_rank(with), 0, with->comm);
    if (with->rank == 0)
        receive(with, 0, 1);
}

static void ping_ping(const CallArguments *with)
{
    MPI_Request request;
    MPI_Isend(with->sent, with->count, MPI_BYTE, next_rank(with), 0, with->comm, &request);
    receive(with, 0, next_rank(with));
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void send_receive(const CallArguments *with)
{
    MPI_Sendrecv(with->sent, with->count, MPI_BYTE, next_rank(with), 0, with->received, with->count,
                 MPI_BYTE, previous_rank(with), 0, with->comm, MPI_STATUS_IGNORE);
}

static void exchange(const CallArguments *with)
{
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Isend(with->sent, with->count, MPI_BYTE, next_rank(with), 0, with->comm, &requests[0]);
    MPI_Isend(with->sent + with->count, with->count, MPI_BYTE, previous_rank(with), 1, with->comm,
              &requests[1]);
    receive(with, 0, previous_rank(with));
    receive(with, 1, next_rank(with));
    MPI_Waitall(2, requests, statuses);
}

// As in IMB, a window's messages are all the same, and all go to one place.
static void stream_window(const CallArguments *with, bool both_ways)
{
    MPI_Request requests[2 * WINDOW];
    MPI_Status statuses[2 * WINDOW];
    int peer = rank_opposite(with->rank, with->ranks), posted = 0;
    bool first_half = with->rank < with->ranks / 2;
    char answer = 0;
    for (int i = 0; i < WINDOW && (both_ways || !first_half); i++)
        MPI_Irecv(with->received, with->count, MPI_BYTE, peer, 0, with->comm, &requests[posted++]);
    for (int i = 0; i < WINDOW && (both_ways || first_half); i++)
        MPI_Isend(with->sent, with->count, MPI_BYTE, peer, 0, with->comm, &requests[posted++]);
    MPI_Waitall(posted, requests, statuses);
    if (first_half)
        MPI_Recv(&answer, 1, MPI_BYTE, peer, 1, with->comm, MPI_STATUS_IGNORE);
    else
        MPI_Send(&answer, 1, MPI_BYTE, peer, 1, with->comm);
}

static void uniband(const CallArguments *with)
{
    stream_window(with, false);
}

static void biband(const CallArguments *with)
{
    stream_window(with, true);
}

// clang-format off
#define COLLECTIVE(name, ...)                                                                      \
    static void name(const CallArguments *with)                                                    \
    {                                                                                              \
        __VA_ARGS__;                                                                               \
    }
#define SENT with->sent, with->count, MPI_BYTE
#define RECEIVED with->received, with->count, MPI_BYTE
#define SENT_BY_RANK with->sent, with->counts, with->offsets, MPI_BYTE
#define RECEIVED_BY_RANK with->received, with->counts, with->offsets, MPI_BYTE
#define SUM(count) with->sent, with->received, with->count, MPI_FLOAT, MPI_SUM

COLLECTIVE(allreduce, MPI_Allreduce(SUM(count), with->comm))
COLLECTIVE(reduce, MPI_Reduce(SUM(count), 0, with->comm))
COLLECTIVE(reduce_local, MPI_Reduce_local(SUM(count)))
COLLECTIVE(reduce_scatter, MPI_Reduce_scatter(SUM(counts), with->comm))
COLLECTIVE(reduce_scatter_block, MPI_Reduce_scatter_block(SUM(count), with->comm))
COLLECTIVE(allgather, MPI_Allgather(SENT, RECEIVED, with->comm))
COLLECTIVE(allgatherv, MPI_Allgatherv(SENT, RECEIVED_BY_RANK, with->comm))
COLLECTIVE(gather, MPI_Gather(SENT, RECEIVED, 0, with->comm))
COLLECTIVE(gatherv, MPI_Gatherv(SENT, RECEIVED_BY_RANK, 0, with->comm))
COLLECTIVE(scatter, MPI_Scatter(SENT, RECEIVED, 0, with->comm))
COLLECTIVE(scatterv, MPI_Scatterv(SENT_BY_RANK, RECEIVED, 0, with->comm))
COLLECTIVE(alltoall, MPI_Alltoall(SENT, RECEIVED, with->comm))
COLLECTIVE(alltoallv, MPI_Alltoallv(SENT_BY_RANK, RECEIVED_BY_RANK, with->comm))
COLLECTIVE(bcast, MPI_Bcast(with->rank == 0 ? with->sent : with->received, with->count, MPI_BYTE, 0, with->comm))
COLLECTIVE(barrier, MPI_Barrier(with->comm))

const Operation OPERATIONS[] = {
    {"PingPong",             ping_pong,            ONE_MESSAGE,  ONE_MESSAGE,  FROM_NEIGHBOURS, 1, FOR_A_PAIR | BACK_TO_BACK | ROUND_TRIP},
    {"PingPing",             ping_ping,            ONE_MESSAGE,  ONE_MESSAGE,  FROM_NEIGHBOURS, 1, FOR_A_PAIR | BACK_TO_BACK},
    {"Sendrecv",             send_receive,         ONE_MESSAGE,  ONE_MESSAGE,  FROM_NEIGHBOURS, 2, BACK_TO_BACK},
    {"Exchange",             exchange,             TWO_MESSAGES, TWO_MESSAGES, FROM_NEIGHBOURS, 4, BACK_TO_BACK},
    {"Allreduce",            allreduce,            ONE_MESSAGE,  ONE_MESSAGE,  SUM_OF_ALL,      1, 0},
    {"Reduce",               reduce,               ONE_MESSAGE,  ONE_MESSAGE,  SUM_OF_ALL,      1, ONLY_ROOT_RECEIVES},
    {"Reduce_local",         reduce_local,         ONE_MESSAGE,  ONE_MESSAGE,  SUM_OF_OWN,      1, 0},
    {"Reduce_scatter",       reduce_scatter,       ONE_PER_RANK, ONE_MESSAGE,  SUM_OF_ALL,      1, 0},
    {"Reduce_scatter_block", reduce_scatter_block, ONE_PER_RANK, ONE_MESSAGE,  SUM_OF_ALL,      1, 0},
    {"Allgather",            allgather,            ONE_MESSAGE,  ONE_PER_RANK, FROM_EACH,       1, 0},
    {"Allgatherv",           allgatherv,           ONE_MESSAGE,  ONE_PER_RANK, FROM_EACH,       1, 0},
    {"Gather",               gather,               ONE_MESSAGE,  ONE_PER_RANK, FROM_EACH,       1, ONLY_ROOT_RECEIVES},
    {"Gatherv",              gatherv,              ONE_MESSAGE,  ONE_PER_RANK, FROM_EACH,       1, ONLY_ROOT_RECEIVES},
    {"Scatter",              scatter,              ONE_PER_RANK, ONE_MESSAGE,  FROM_ROOT,       1, 0},
    {"Scatterv",             scatterv,             ONE_PER_RANK, ONE_MESSAGE,  FROM_ROOT,       1, 0},
    {"Alltoall",             alltoall,             ONE_PER_RANK, ONE_PER_RANK, FROM_EACH,       1, 0},
    {"Alltoallv",            alltoallv,            ONE_PER_RANK, ONE_PER_RANK, FROM_EACH,       1, 0},
    {"Bcast",                bcast,                ONE_MESSAGE,  ONE_MESSAGE,  FROM_ROOT,       1, 0},
    {"Barrier",              barrier,              NO_MESSAGE,   NO_MESSAGE,   FROM_ROOT,       0, BACK_TO_BACK},
    {"Uniband",              uniband,              ONE_MESSAGE,  ONE_MESSAGE,  FROM_FIRST_HALF, 1, IN_WINDOWS | BACK_TO_BACK | NOT_IN_IMB_DEFAULTS},
    {"Biband",               biband,               ONE_MESSAGE,  ONE_MESSAGE,  FROM_OTHER_HALF, 2, IN_WINDOWS | BACK_TO_BACK | NOT_IN_IMB_DEFAULTS},
    {0}};
// clang-format on

const Operation *operation_named(const char *name)
{
    const Operation *operation = OPERATIONS;
    while (operation->name && strcasecmp(operation->name, name) != 0)
        operation++;
    return operation->name ? operation : NULL;
}
