#include "comm/ranks/world.h"

#include <math.h>

#include "instrument/region.h"
#include "kernels/matrix/integers.h"

enum { PROBE_MESSAGE = 128 << 10 };

static void arrange_tables(World *world, int **node_ids, Arena *arena)
{
    int64_t ints = world->size * (int64_t)sizeof(int);
    groups_arrange(&world->nodes, world->size, arena);
    for (int line = 0; line < 3; line++)
        groups_arrange(&world->lines[line], world->size, arena);
    world->places = arena_take(arena, ints);
    *node_ids = arena_take(arena, ints);
    world->scratch = arena_take(arena, max64(4 * ints, 2 * PROBE_MESSAGE));
}

bool world_open(World *world, MPI_Comm comm)
{
    MPI_Comm node;
    *world = (World){.comm = comm, .node = MPI_COMM_NULL};
    mpi_require(MPI_Comm_rank(comm, &world->rank));
    mpi_require(MPI_Comm_size(comm, &world->size));
    if (MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node) == MPI_SUCCESS)
        world->node = node;
    if (!all_true(world->node != MPI_COMM_NULL, comm))
        return false;
    mpi_require(MPI_Comm_rank(node, &world->node_rank));
    mpi_require(MPI_Comm_size(node, &world->node_size));
    world->node_id = (int)all_reduce_figure(world->rank, MPI_MIN, node);
    int *node_ids;
    Arena sizes = {0};
    arrange_tables(world, &node_ids, &sizes);
    if (!all_true(buffer_allocate(&world->tables, sizes.used), comm))
        return false;
    arrange_tables(world, &node_ids, &(Arena){world->tables.data, 0});
    all_gather(&world->node_id, sizeof world->node_id, node_ids, comm);
    groups_form(&world->nodes, (Line){0, 1, world->size, .me = world->rank}, node_ids,
                world->scratch);
    for (int index = 0; index < world->nodes.count; index++) {
        world->largest_node = (int)max64(world->largest_node, groups_size(&world->nodes, index));
        for (int place = 0; place < groups_size(&world->nodes, index); place++)
            world->places[groups_member(&world->nodes, index, place)] = place;
    }
    return true;
}

// Times a few messages around a ring of the nodes. The first round opens the connections.
static bool links_are_slow(const World *world)
{
    enum { ROUNDS = 3 };
    const Groups *nodes = &world->nodes;
    int next = groups_member(nodes, (groups_mine(nodes) + 1) % nodes->count, 0);
    int previous = groups_member(nodes, (groups_mine(nodes) + nodes->count - 1) % nodes->count, 0);
    char *memory = (char *)world->scratch;
    double least = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Request receive = MPI_REQUEST_NULL, send = MPI_REQUEST_NULL;
        all_barrier(world->comm);
        double begin = clock_now();
        if (world->node_rank == 0) {
            mpi_require(MPI_Irecv(memory + PROBE_MESSAGE, PROBE_MESSAGE, MPI_BYTE, previous,
                                  REDISTRIBUTE_TAG, world->comm, &receive));
            mpi_require(MPI_Isend(memory, PROBE_MESSAGE, MPI_BYTE, next, REDISTRIBUTE_TAG,
                                  world->comm, &send));
        }
        wait_for(&receive);
        wait_for(&send);
        least = fmin(least, clock_now() - begin);
    }
    // Take the mean over nodes: one that starts late finds its message waiting, and seems too fast.
    double total = all_reduce_figure(world->node_rank == 0 ? least : 0, MPI_SUM, world->comm);
    return all_true(total / nodes->count * SLOW_BYTES_PER_SECOND > PROBE_MESSAGE, world->comm);
}

void world_connect(World *world, int threads)
{
    world->id = unique_id();
    all_broadcast(&world->id, sizeof world->id, 0, world->comm);
    // Plans are the same on every node, so either all nodes share memory or none does.
    if (!all_true(board_open(&world->board, world->node, world->node_rank, world->node_size),
                  world->comm))
        board_close(&world->board);
    if (world->board.size > 0 &&
        !all_true(outboxes_open(&world->outboxes, world->node, world->node_rank, world->node_size,
                                threads),
                  world->comm))
        outboxes_close(&world->outboxes);
    world->slow_links = world->nodes.count > 1 && links_are_slow(world);
}

void world_maximum(World *world, int64_t *numbers, int count)
{
    if (world->board.size == world->size)
        board_maximum(&world->board, numbers, count);
    else
        all_reduce(numbers, count, MPI_INT64_T, MPI_MAX, world->comm);
}

void world_free_node(World *world)
{
    if (world->node != MPI_COMM_NULL)
        mpi_note(MPI_Comm_free(&world->node));
}

void world_close(World *world)
{
    world_free_node(world);
    board_close(&world->board);
    outboxes_close(&world->outboxes);
    buffer_free(&world->tables);
}
