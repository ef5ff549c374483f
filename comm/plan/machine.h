// The facts about a machine that a plan rests on. They are the same on every rank.
#ifndef COMM_PLAN_MACHINE_H
#define COMM_PLAN_MACHINE_H

#include "comm/layout/layout.h"
#include "comm/ranks/groups.h"
#include "instrument/machine/limits.h"
#include "kernels/product/tiling.h"

typedef struct {
    double latency;   // seconds
    double bandwidth; // bytes a second into one end, while as much flows out
    double core_cost; // seconds that each such byte takes from the rank's own work, as with TCP
    bool measured;
} Link;

typedef struct {
    int ranks, ranks_per_node, threads;
    const Groups *nodes; // NULL when nodes hold consecutive ranks
    bool has_microkernel, same_kernel_everywhere;
    Blocking blocking;
    double flop_rate; // of one thread's micro-kernel, in the problem's precision
    Link within_node, between_nodes;
    double node_memory, rank_memory, shared_memory; // free bytes
} Machine;

// The kernel that this process has for `type`. Without a micro-kernel it only gives tile sizes.
Microkernel kernel_here(ElementType type, bool *has_microkernel);
// One rank of one thread with this process's kernel and limits, and links of assumed rates.
Machine machine_here(ElementType type, const Limits *limits);
// How many neighbours along a dimension of a process grid share a node.
int ranks_together(const Machine *machine, GridDim dim);

#endif
