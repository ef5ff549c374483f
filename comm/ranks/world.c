#include "comm/ranks/world.h"

#include <limits.h>
#include <sched.h>

#include "instrument/region.h"
#include "kernels/matrix/integers.h"

enum { REDUCE_CHUNK = 1 << 20, SPINS_BEFORE_YIELDING = 16 };

static void arrange_tables(World *world, int **node_ids, Arena *arena)
{
    teams_arrange(&world->nodes, world->size, arena);
    world->scratch = arena_take(arena, world->size * (int64_t)sizeof(int));
    *node_ids = arena_take(arena, world->size * (int64_t)sizeof(int));
}

bool world_open(World *world, MPI_Comm comm)
{
    *world = (World){.comm = comm};
    MPI_Comm_rank(comm, &world->rank);
    MPI_Comm_size(comm, &world->size);
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &world->node);
    MPI_Comm_rank(world->node, &world->node_rank);
    MPI_Comm_size(world->node, &world->node_size);
    world->node_id = (int)all_reduce_figure(world->rank, MPI_MIN, world->node);
    int *node_ids;
    Arena sizes = {0};
    arrange_tables(world, &node_ids, &sizes);
    if (!all_true(buffer_allocate(&world->tables, sizes.used), comm))
        return false;
    arrange_tables(world, &node_ids, &(Arena){world->tables.data, 0});
    all_gather(&world->node_id, sizeof world->node_id, node_ids, comm);
    teams_form(&world->nodes, (Line){0, 1, world->size, world->rank}, node_ids, world->scratch);
    for (int node = 0; node < world->nodes.count; node++)
        world->largest_node = (int)max64(world->largest_node, teams_size(&world->nodes, node));
    return true;
}

void world_close(World *world)
{
    MPI_Comm_free(&world->node);
    buffer_free(&world->tables);
}

// MPI's own waits spin, which starves the ranks that share a core. Yielding costs a rank that has
// its core to itself almost nothing.
void wait_pause(int64_t turn)
{
    if (turn >= SPINS_BEFORE_YIELDING)
        sched_yield();
}

void wait_for(MPI_Request *request)
{
    if (*request == MPI_REQUEST_NULL)
        return;
    polling_begin();
    int done = 0;
    for (int64_t turn = 0; MPI_Test(request, &done, MPI_STATUS_IGNORE), !done; turn++)
        wait_pause(turn);
    polling_end(0);
}

void all_barrier(MPI_Comm comm)
{
    MPI_Request request;
    MPI_Ibarrier(comm, &request);
    wait_for(&request);
}

void all_broadcast(void *data, int bytes, int root, MPI_Comm comm)
{
    MPI_Request request;
    MPI_Ibcast(data, bytes, MPI_BYTE, root, comm, &request);
    wait_for(&request);
}

void all_reduce(void *data, int64_t count, MPI_Datatype type, MPI_Op op, MPI_Comm comm)
{
    int size;
    MPI_Type_size(type, &size);
    for (int64_t first = 0; first < count; first += REDUCE_CHUNK) {
        MPI_Request request;
        MPI_Iallreduce(MPI_IN_PLACE, (char *)data + first * size,
                       (int)min64(REDUCE_CHUNK, count - first), type, op, comm, &request);
        wait_for(&request);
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
    MPI_Iallgather(mine, bytes, MPI_BYTE, all, bytes, MPI_BYTE, comm, &request);
    wait_for(&request);
}

int agree_on_failure(MPI_Comm comm, int *code, char *message, int message_size, int *first)
{
    int rank, failures = (int)all_reduce_figure(*code != 0, MPI_SUM, comm);
    if (failures == 0)
        return 0;
    MPI_Comm_rank(comm, &rank);
    *first = (int)all_reduce_figure(*code != 0 ? rank : INT_MAX, MPI_MIN, comm);
    all_broadcast(code, sizeof *code, *first, comm);
    all_broadcast(message, message_size, *first, comm);
    return failures;
}
