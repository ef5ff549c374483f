#include "comm/ranks/probe.h"

#include <math.h>

#include "instrument/region.h"

bool links_are_slow(const World *world, char *memory)
{
    // The first round opens connections.
    enum { ROUNDS = 3, MESSAGE = PROBE_BYTES / 2 };
    const Teams *nodes = &world->nodes;
    if (nodes->count == 1)
        return false;
    int next = teams_member(nodes, (teams_mine(nodes) + 1) % nodes->count, 0);
    int previous = teams_member(nodes, (teams_mine(nodes) + nodes->count - 1) % nodes->count, 0);
    double least = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Request receive = MPI_REQUEST_NULL, send = MPI_REQUEST_NULL;
        all_barrier(world->comm);
        double begin = clock_now();
        if (world->node_rank == 0) {
            MPI_Irecv(memory + MESSAGE, MESSAGE, MPI_BYTE, previous, 0, world->comm, &receive);
            MPI_Isend(memory, MESSAGE, MPI_BYTE, next, 0, world->comm, &send);
        }
        wait_for(&receive);
        wait_for(&send);
        least = fmin(least, clock_now() - begin);
    }
    // The mean over nodes, since one that starts late finds its message there already.
    double total = all_reduce_figure(world->node_rank == 0 ? least : 0, MPI_SUM, world->comm);
    return all_true(total / nodes->count * SLOW_BYTES_PER_SECOND > MESSAGE, world->comm);
}
