#include "instrument/machine/topology.h"

#include <sched.h>

#include "instrument/base/memory.h"

// The most that Linux supports.
enum { MOST_CPUS = 8192, WORDS = MOST_CPUS / (8 * sizeof(unsigned long)) };

hwloc_topology_t topology_load(void)
{
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0 || hwloc_topology_load(topology) != 0)
        out_of_memory();
    return topology;
}

hwloc_bitmap_t cpus_none(void)
{
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
    if (!cpus)
        out_of_memory();
    return cpus;
}

hwloc_bitmap_t cpus_of_thread(void)
{
    unsigned long words[WORDS] = {1};
    hwloc_bitmap_t cpus = cpus_none();
    sched_getaffinity(0, sizeof words, (cpu_set_t *)words);
    hwloc_bitmap_from_ulongs(cpus, WORDS, words);
    return cpus;
}

void cpus_bind_thread(hwloc_const_bitmap_t cpus)
{
    unsigned long words[WORDS];
    hwloc_bitmap_to_ulongs(cpus, WORDS, words);
    sched_setaffinity(0, sizeof words, (const cpu_set_t *)words);
}

int64_t largest_cache(hwloc_topology_t topology)
{
    int64_t bytes = 0;
    for (hwloc_obj_t part = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PU, 0); part;
         part = part->parent)
        if (hwloc_obj_type_is_dcache(part->type))
            bytes = (int64_t)part->attr->cache.size;
    return bytes;
}

// A CPU that the topology lacks is a core of its own.
static unsigned core_of(hwloc_topology_t topology, int cpu)
{
    int depth = hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
    hwloc_obj_t thread = hwloc_get_pu_obj_by_os_index(topology, (unsigned)cpu);
    hwloc_obj_t core = thread ? hwloc_get_ancestor_obj_by_depth(topology, depth, thread) : NULL;
    return core ? core->logical_index : hwloc_get_nbobjs_by_depth(topology, depth) + (unsigned)cpu;
}

hwloc_bitmap_t cores_of_cpus(hwloc_topology_t topology, hwloc_const_bitmap_t cpus)
{
    hwloc_bitmap_t cores = cpus_none();
    for (int cpu = -1; (cpu = hwloc_bitmap_next(cpus, cpu)) >= 0;)
        hwloc_bitmap_set(cores, core_of(topology, cpu));
    return cores;
}

int core_count(hwloc_topology_t topology, hwloc_const_bitmap_t cpus)
{
    hwloc_bitmap_t cores = cores_of_cpus(topology, cpus);
    int count = hwloc_bitmap_weight(cores);
    hwloc_bitmap_free(cores);
    return count;
}

hwloc_bitmap_t cpus_of_cores(hwloc_topology_t topology, hwloc_const_bitmap_t cpus, int skipped,
                             int count)
{
    hwloc_bitmap_t cores = cores_of_cpus(topology, cpus), chosen = cpus_none();
    for (int core = -1, index = 0; (core = hwloc_bitmap_next(cores, core)) >= 0; index++)
        if (index < skipped || index >= skipped + count)
            hwloc_bitmap_clr(cores, (unsigned)core);
    for (int cpu = -1; (cpu = hwloc_bitmap_next(cpus, cpu)) >= 0;)
        if (hwloc_bitmap_isset(cores, core_of(topology, cpu)))
            hwloc_bitmap_set(chosen, (unsigned)cpu);
    hwloc_bitmap_free(cores);
    return chosen;
}
