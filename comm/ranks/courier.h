// How an operation hands data to other ranks, and how much it has handed over.
#ifndef COMM_RANKS_COURIER_H
#define COMM_RANKS_COURIER_H

#include "comm/ranks/world.h"

typedef struct {
    const World *world;
    Outboxes *outboxes; // NULL when ranks of a node use MPI too
    int threads;
    int64_t *network_bytes, *shared_bytes; // the sender adds to these
} Courier;

static inline bool courier_shares_with(const Courier *courier, int rank)
{
    return courier->outboxes && world_is_on_my_node(courier->world, rank);
}

// Counts bytes that this rank has put where a rank of its node reads them.
void courier_count_shared(const Courier *courier, int rank, int64_t bytes);
// Sends to a rank and receives from it, by MPI. Either size may be 0.
void courier_exchange(const Courier *courier, int rank, const char *out, int64_t out_bytes,
                      char *in, int64_t in_bytes);
// Collective over the line, whose member `root` has the data. It goes down a binomial tree of the
// groups, and within each through an outbox, so no rank sends more than log2 of them messages.
void courier_broadcast(const Courier *courier, const Groups *groups, int root, char *data,
                       int64_t bytes);

#endif
