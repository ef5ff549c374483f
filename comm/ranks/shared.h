// A rank's shared workspace: its own segment, and those that it has mapped of other ranks on its
// node. One set serves all of the rank's worlds, so it is indexed by process and not by rank.
#ifndef COMM_RANKS_SHARED_H
#define COMM_RANKS_SHARED_H

#include "comm/ranks/world.h"

typedef struct {
    int count;
    struct {
        int64_t process;
        Segment segment;
    } mapped[MOST_RANKS_ON_A_BOARD];
} SharedMemory;

// The segment of a rank of this node, by its rank on the node. It is empty if none is mapped.
Segment shared_segment(const SharedMemory *shared, const World *world, int node_rank);
// A rank may have replaced its segment in a call on another world. The ranks of a node get the same
// key only if each of them maps the present segment of every other.
int64_t shared_key(const SharedMemory *shared, const World *world);
// Collective. Replaces every rank's segment by an empty one, as large as the largest `bytes` on its
// node. Nobody may be reading the old ones. False on every rank when any could not.
bool shared_replace(SharedMemory *shared, World *world, int64_t bytes);
// Unmaps every segment. This is not collective, because a segment lasts while any rank maps it.
void shared_release(SharedMemory *shared);

#endif
