#include "comm/plan/machine.h"

#include <math.h>

#include "kernels/micro/families.h"
#include "kernels/micro/kernel_choice.h"

Microkernel kernel_here(ElementType type, bool *has_microkernel)
{
    Microkernel kernel;
    *has_microkernel = microkernel_query(type, &kernel);
    return *has_microkernel ? kernel
                            : (Microkernel){.family = kernel_choice()->name, .rows = 8, .cols = 8};
}

Machine machine_here(ElementType type, const Limits *limits)
{
    // The links are a shared-memory copy, and a 100 Gbit/s network.
    Machine machine = {.ranks = 1,
                       .ranks_per_node = 1,
                       .threads = 1,
                       .same_kernel_everywhere = true,
                       .within_node = {.latency = 1e-6, .bandwidth = 5e9},
                       .between_nodes = {.latency = 3e-6, .bandwidth = 10e9},
                       .node_memory = fmin(limits->available_bytes, limits->cgroup_free_bytes),
                       .rank_memory = limits->address_space_free_bytes,
                       .shared_memory = fmin(INFINITY, limits->shared_free_bytes)};
    Microkernel kernel = kernel_here(type, &machine.has_microkernel);
    machine.blocking = blocking_here(type, &kernel);
    machine.flop_rate = family_rate(kernel.family) * (ELEMENTS[type].single ? 2 : 1);
    return machine;
}

// BLACS numbers a grid's ranks row by row, so the ranks of a node need not be consecutive.
int ranks_together(const Machine *machine, GridDim dim)
{
    const Groups *nodes = machine->nodes;
    if (!nodes || nodes->count == 1)
        return (int)clamp64(machine->ranks_per_node / dim.stride, 1, dim.size);
    int count = 0;
    for (int rank = 0; rank < dim.size * dim.stride && nodes->group_of[rank] == 0;
         rank += dim.stride)
        count++;
    return count;
}
