// The ranks of a node, as assistants of each other: one that has to wait takes over work from one
// that is behind. Cores differ in speed, and without this the slowest would set the pace.
#ifndef COMM_NEIGHBOURS_H
#define COMM_NEIGHBOURS_H

#include "comm/world.h"
#include "kernels/assistant.h"

typedef struct {
    const World *world; // NULL when ranks do not assist
    MPI_Win window;
    char *desks; // one for each rank of the node, in the window
    int64_t desk_bytes;
    Assistant assistant;
    Buffer declined; // by node rank: the last pass that was not worth a visit
    int64_t multiplies;
    int chosen;
} Neighbours;

// Collective, with one result everywhere. Moves the product's offer to where the node can see it.
// Returns NULL, or why ranks cannot assist; the calls below then do nothing.
const char *neighbours_join(Neighbours *neighbours, const World *world, Product *product,
                            double flop_rate);
// Collective.
void neighbours_part(Neighbours *neighbours);

// This rank has finished a product of its own.
void neighbours_advance(Neighbours *neighbours);
// Whether a rank that is behind this one has work on offer. It is cheap enough to spin on.
bool neighbours_need_help(Neighbours *neighbours);
// Assists the rank that was found. The time counts as waiting for the handover `awaited`.
void neighbours_assist(Neighbours *neighbours, uint64_t awaited);
// After this rank's last product of a multiply: assists until the whole node has finished.
void neighbours_finish(Neighbours *neighbours);

#endif
