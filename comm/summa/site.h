// The facts about a machine that a plan rests on. They are the same on every rank.
#ifndef COMM_SUMMA_SITE_H
#define COMM_SUMMA_SITE_H

#include "comm/ranks/teams.h"
#include "kernels/product/tiling.h"

typedef struct {
    double latency;   // seconds
    double bandwidth; // bytes a second into one end, while as much flows out
    double core_cost; // seconds that each such byte takes from the rank's own work, as with TCP
    bool measured;
} Link;

typedef struct {
    int ranks, ranks_per_node, threads;
    const Teams *nodes; // NULL when nodes hold consecutive ranks
    bool has_microkernel, same_kernel_everywhere;
    Blocking blocking;
    double flop_rate; // of one thread's micro-kernel, in the problem's precision
    Link within_node, between_nodes;
} Site;

// Without a calibration: a shared-memory copy, and a 100 Gbit/s network.
#define ASSUMED_WITHIN_NODE ((Link){.latency = 1e-6, .bandwidth = 5e9})
#define ASSUMED_BETWEEN_NODES ((Link){.latency = 3e-6, .bandwidth = 10e9})

// Sets what follows from the kernel that this process has for `type`, and returns that kernel.
Microkernel site_use_kernel(Site *site, ElementType type);

#endif
