// Collectives as MPICH does them: trees and recursive doubling when short, rings when long. A
// nonblocking one is a task of its own.
#include "tests/simulator/simulator.h"

#include <stdlib.h>
#include <string.h>

enum { LONG = 64 << 10 };

typedef struct Call {
    Comm comm;
    const void *from;
    char *data;
    int count, root;
    MPI_Datatype type;
    MPI_Op op;
    void (*algorithm)(struct Call *);
    Request *request;
} Call;

static Call call_on(MPI_Comm comm, const void *from, void *data, int count, MPI_Datatype type,
                    MPI_Op op, int root)
{
    Call call = {*comm_of(comm), from, data, count, root, type, .op = op};
    call.comm.context++;
    comm_of(comm)->sequence++;
    return call;
}

// Members count from the root, and -1 is nobody.
static int me(const Call *call)
{
    return (call->comm.me - call->root + call->comm.size) % call->comm.size;
}
static void exchange(const Call *call, int to, const void *out, size_t sent, int from, void *in,
                     size_t received)
{
    const Comm *comm = &call->comm;
    Request *receive = from < 0 ? NULL
                                : start_receive(comm, in, (int)received, MPI_BYTE,
                                                (from + call->root) % comm->size, comm->sequence);
    Request *send = to < 0 ? NULL
                           : start_send(comm, out, (int)sent, MPI_BYTE,
                                        (to + call->root) % comm->size, comm->sequence);
    if (receive)
        finish(receive, MPI_STATUS_IGNORE);
    if (send)
        finish(send, MPI_STATUS_IGNORE);
}

// Where a member's piece of `count` entries starts, in bytes.
static size_t piece(const Call *call, size_t count, size_t unit, int member)
{
    return count * (member < call->comm.size ? member : call->comm.size) / call->comm.size * unit;
}

static void around_ring(const Call *call, char *data, size_t count, size_t unit, char *spare)
{
    int size = call->comm.size, i = me(call), shift = spare != NULL;
    for (int step = 0; step < size - 1; step++) {
        int out = (i - step - shift + 2 * size) % size, in = (out + size - 1) % size;
        size_t start = piece(call, count, unit, in),
               bytes = piece(call, count, unit, in + 1) - start;
        exchange(call, (i + 1) % size, data + piece(call, count, unit, out),
                 piece(call, count, unit, out + 1) - piece(call, count, unit, out),
                 (i + size - 1) % size, spare ? spare : data + start, bytes);
        if (spare)
            combine(call->op, spare, data + start, (int)(bytes / unit), call->type);
    }
}

static void broadcast(Call *call)
{
    size_t bytes = call->count * type_size(call->type);
    int size = call->comm.size, i = me(call), bit = 1;
    bool scatters = bytes >= LONG && size > 4,
         packs = type_size(call->type) != type_extent(call->type);
    char *data = packs ? malloc(bytes) : call->data;
    if (packs && i == 0)
        convert(data, bytes, call->data, call->count, call->type, true);
#define PART(first, members)                                                                       \
    data + (scatters ? piece(call, bytes, 1, first) : 0),                                          \
        scatters ? piece(call, bytes, 1, (first) + (members)) - piece(call, bytes, 1, first)       \
                 : bytes
    while (bit < size && !(i & bit))
        bit *= 2;
    if (i)
        exchange(call, -1, NULL, 0, i - bit, PART(i, bit));
    while (bit /= 2)
        if (i + bit < size)
            exchange(call, i + bit, PART(i + bit, bit), -1, NULL, 0);
    if (scatters)
        around_ring(call, data, bytes, 1, NULL);
    if (packs && i)
        convert(data, bytes, call->data, call->count, call->type, false);
    if (packs)
        free(data);
}

static void reduce_or_all(Call *call, bool to_all)
{
    size_t unit = type_extent(call->type), bytes = call->count * unit;
    int size = call->comm.size, i = me(call), power = 1;
    char *spare = malloc(2 * bytes + 1), *sum = to_all || i == 0 ? call->data : spare + bytes;
    if (call->from != MPI_IN_PLACE)
        memmove(sum, call->from, bytes), charge_copy(bytes);
    while (2 * power <= size)
        power *= 2;
    if (bytes >= LONG && call->count >= size && size > 2) {
        around_ring(call, sum, call->count, unit, spare);
        if (to_all)
            around_ring(call, sum, call->count, unit, NULL);
        for (int member = 1; member < size && !to_all; member++) {
            size_t start = piece(call, call->count, unit, member),
                   length = piece(call, call->count, unit, member + 1) - start;
            exchange(call, i == member ? 0 : -1, sum + start, length, i == 0 ? member : -1,
                     sum + start, length);
        }
    } else if (to_all) {
        exchange(call, i >= power ? i - power : -1, sum, bytes, i + power < size ? i + power : -1,
                 spare, bytes);
        if (i + power < size)
            combine(call->op, spare, sum, call->count, call->type);
        for (int bit = 1; bit < power && i < power; bit *= 2)
            exchange(call, i ^ bit, sum, bytes, i ^ bit, spare, bytes),
                combine(call->op, spare, sum, call->count, call->type);
        exchange(call, i + power < size ? i + power : -1, sum, bytes, i >= power ? i - power : -1,
                 sum, bytes);
    } else {
        int bit = 1;
        for (; bit < size && !(i & bit); bit *= 2)
            if (i + bit < size)
                exchange(call, -1, NULL, 0, i + bit, spare, bytes),
                    combine(call->op, spare, sum, call->count, call->type);
        if (i)
            exchange(call, i - bit, sum, bytes, -1, NULL, 0);
    }
    free(spare);
}
static void reduce(Call *call)
{
    reduce_or_all(call, false);
}
static void all_reduce(Call *call)
{
    reduce_or_all(call, true);
}

// Bruck's algorithm, which with no bytes is a barrier.
static void all_gather(Call *call)
{
    size_t bytes = call->count * type_size(call->type);
    int size = call->comm.size, i = call->comm.me;
    char *turned = malloc(size * bytes + 1);
    if (bytes)
        memcpy(turned, call->from == MPI_IN_PLACE ? call->data + i * bytes : call->from, bytes);
    for (int have = 1; have < size; have *= 2) {
        size_t more = (have < size - have ? have : size - have) * bytes;
        exchange(call, (i + size - have) % size, turned, more, (i + have) % size,
                 turned + have * bytes, more);
    }
    for (int member = 0; member < size && bytes; member++)
        memcpy(call->data + (i + member) % size * bytes, turned + member * bytes, bytes);
    free(turned);
}

static void in_background(void *argument)
{
    Call *call = argument;
    call->algorithm(call);
    complete(call->request, self->clock);
    free(call);
}

static int run(void (*algorithm)(Call *), Call call, MPI_Request *request)
{
    PAUSED;
    if (!request)
        return algorithm(&call), 0;
    call.algorithm = algorithm;
    call.request = calloc(1, sizeof(Request));
    call.request->rank = self->rank;
    *request = handle_of(call.request);
    spawn(in_background, memcpy(malloc(sizeof call), &call, sizeof call));
    return 0;
}

#define BOTH(Name, Iname, algorithm, call, ...)                                                    \
    DEFINE(Name, __VA_ARGS__)                                                                      \
    {                                                                                              \
        return run(algorithm, call, NULL);                                                         \
    }                                                                                              \
    DEFINE(Iname, __VA_ARGS__, MPI_Request *request)                                               \
    {                                                                                              \
        return run(algorithm, call, request);                                                      \
    }
BOTH(Barrier, Ibarrier, all_gather, call_on(comm, NULL, NULL, 0, MPI_BYTE, 0, 0), MPI_Comm comm)
BOTH(Bcast, Ibcast, broadcast, call_on(comm, NULL, data, count, type, 0, root), void *data,
     int count, MPI_Datatype type, int root, MPI_Comm comm)
BOTH(Reduce, Ireduce, reduce, call_on(comm, from, data, count, type, op, root), const void *from,
     void *data, int count, MPI_Datatype type, MPI_Op op, int root, MPI_Comm comm)
BOTH(Allreduce, Iallreduce, all_reduce, call_on(comm, from, data, count, type, op, 0),
     const void *from, void *data, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm)
BOTH(Allgather, Iallgather, all_gather, call_on(comm, from, data, count, type, 0, 0),
     const void *from, int unused, MPI_Datatype other_type, void *data, int count,
     MPI_Datatype type, MPI_Comm comm)

DEFINE(Alltoallv, const void *from, const int sent[], const int out[], MPI_Datatype type,
       void *data, const int received[], const int in[], MPI_Datatype other_type, MPI_Comm comm)
{
    PAUSED;
    Call call = call_on(comm, from, data, 0, type, 0, 0);
    size_t unit = type_size(type);
    for (int size = call.comm.size, distance = 0; distance < size; distance++) {
        int to = (call.comm.me + distance) % size, source = (call.comm.me + size - distance) % size;
        exchange(&call, sent[to] ? to : -1, (const char *)from + out[to] * unit, sent[to] * unit,
                 received[source] ? source : -1, call.data + in[source] * unit,
                 received[source] * unit);
    }
    return 0;
}
DEFINE(Alltoall, const void *from, int count, MPI_Datatype type, void *data, int unused,
       MPI_Datatype other_type, MPI_Comm comm)
{
    int size = comm_of(comm)->size, counts[size], starts[size];
    for (int member = 0; member < size; member++)
        counts[member] = count, starts[member] = member * count;
    return MPI_Alltoallv(from, counts, starts, type, data, counts, starts, type, comm);
}

DEFINE(Comm_split, MPI_Comm parent, int colour, int key, MPI_Comm *child)
{
    PAUSED;
    const Comm *comm = comm_of(parent);
    int mine[] = {colour, key}, (*all)[2] = malloc(comm->size * sizeof mine),
        *order = malloc(comm->size * sizeof(int));
    MPI_Allgather(mine, 2, MPI_INT, all, 2, MPI_INT, parent);
    Comm part = {((comm->context + comm->sequence) * 0x9e3779b97f4a7c15u >> 7) * 0xbf58476d1ce4e5b9u
                     << 1,
                 .ranks = order};
    for (int member = 0; member < comm->size; member++) {
        if (all[member][0] != colour)
            continue;
        int at = part.size++;
        for (; at && all[order[at - 1]][1] > all[member][1]; at--)
            order[at] = order[at - 1];
        order[at] = member;
    }
    for (int at = 0; at < part.size; at++)
        if ((order[at] = comm->ranks[order[at]]) == self->rank)
            part.me = at;
    *child = colour == MPI_UNDEFINED ? MPI_COMM_NULL : comm_new(part);
    free(all);
    return 0;
}
DEFINE(Comm_dup, MPI_Comm parent, MPI_Comm *child)
{
    return MPI_Comm_split(parent, 0, 0, child);
}
DEFINE(Comm_split_type, MPI_Comm parent, int unused, int key, MPI_Info hints, MPI_Comm *child)
{
    return MPI_Comm_split(parent, self->rank / ranks_per_node, key, child);
}
DEFINE(Comm_create, MPI_Comm parent, MPI_Group group, MPI_Comm *child)
{
    const Comm *members = comm_of(group);
    return MPI_Comm_split(parent, members->me == MPI_UNDEFINED ? MPI_UNDEFINED : members->ranks[0],
                          members->me, child);
}

// Only the profiler calls these, before and after the timed work, so they may block.
DEFINE(Comm_idup, MPI_Comm parent, MPI_Comm *child, MPI_Request *request)
{
    *request = MPI_REQUEST_NULL;
    return MPI_Comm_dup(parent, child);
}
DEFINE(Ialltoall, const void *from, int count, MPI_Datatype type, void *data, int received,
       MPI_Datatype other_type, MPI_Comm comm, MPI_Request *request)
{
    *request = MPI_REQUEST_NULL;
    return MPI_Alltoall(from, count, type, data, received, other_type, comm);
}
DEFINE(Ialltoallv, const void *from, const int sent[], const int out[], MPI_Datatype type,
       void *data, const int received[], const int in[], MPI_Datatype other_type, MPI_Comm comm,
       MPI_Request *request)
{
    *request = MPI_REQUEST_NULL;
    return MPI_Alltoallv(from, sent, out, type, data, received, in, other_type, comm);
}
DEFINE(Igather, const void *from, int count, MPI_Datatype type, void *data, int received,
       MPI_Datatype other_type, int root, MPI_Comm comm, MPI_Request *request)
{
    void *all =
        comm_of(comm)->me == root ? data : malloc(comm_of(comm)->size * count * type_size(type));
    *request = MPI_REQUEST_NULL;
    MPI_Allgather(from, count, type, all, received, other_type, comm);
    if (all != data)
        free(all);
    return 0;
}
