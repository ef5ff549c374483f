// A communicator's ranks, and the nodes that they are on.
#ifndef COMM_RANKS_WORLD_H
#define COMM_RANKS_WORLD_H

#include "comm/ranks/board.h"
#include "comm/ranks/collectives.h"
#include "comm/ranks/groups.h"
#include "comm/ranks/outbox.h"
#include "kernels/matrix/buffer.h"

// MPI sends a message up to this size at once, and a longer one after a handshake. On a slow link
// the handshake waits behind the data, and the link idles. On a fast one, short messages would cost
// more of the cores than they save.
enum { EAGER_BYTES = 16000 };
#define SLOW_BYTES_PER_SECOND 1.5e9

typedef struct {
    MPI_Comm comm;
    int rank, size;
    MPI_Comm node; // the ranks that can share memory with this one, until world_free_node
    int node_rank, node_size;
    int node_id; // the node's lowest rank
    int largest_node;
    Groups nodes;
    int *places; // by rank, its number on its node
    // world_connect sets these four.
    int64_t id; // the same on every rank, and on no other world
    Board board;
    Outboxes outboxes;
    bool slow_links;
    const int *names; // by rank, the numbers that the user knows them by; NULL for the same
    Groups lines[3];  // room for the three lines of a process grid
    uint64_t multiplies;
    int *scratch; // at least four ints for each rank, and one for each core of a node
    Buffer tables;
} World;

// Collective. The world uses `comm` itself. False when there is no memory or no communicator left;
// close it either way.
bool world_open(World *world, MPI_Comm comm);
// Collective. Gives each node its board, and outboxes for ranks of that many threads. Times the
// links between nodes.
void world_connect(World *world, int threads);
// Collective. Replaces each of up to BOARD_NUMBERS numbers by the largest that any rank has.
void world_maximum(World *world, int64_t *numbers, int count);
// Neither of these waits for another rank.
void world_free_node(World *world);
void world_close(World *world);

static inline bool world_is_on_my_node(const World *world, int rank)
{
    return world->nodes.group_of[rank] == groups_mine(&world->nodes);
}

static inline int world_name(const World *world, int rank)
{
    return world->names ? world->names[rank] : rank;
}

#endif
