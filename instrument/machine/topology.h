// Cores and sets of CPUs, through hwloc. The caller frees the sets that it gets.
#ifndef INSTRUMENT_MACHINE_TOPOLOGY_H
#define INSTRUMENT_MACHINE_TOPOLOGY_H

#include <hwloc.h>
#include <stdint.h>

hwloc_topology_t topology_load(void);
hwloc_bitmap_t cpus_none(void);
// Of the calling thread, from the kernel even when the topology is a synthetic one.
hwloc_bitmap_t cpus_of_thread(void);
void cpus_bind_thread(hwloc_const_bitmap_t cpus);

// In bytes, or 0 when it is not known.
int64_t largest_cache(hwloc_topology_t topology);

// The cores that these CPUs are on, by hwloc's numbers, in which a NUMA domain's are consecutive.
hwloc_bitmap_t cores_of_cpus(hwloc_topology_t topology, hwloc_const_bitmap_t cpus);
int core_count(hwloc_topology_t topology, hwloc_const_bitmap_t cpus);
// Those of `cpus` that are on `count` of their cores, after the first `skipped`.
hwloc_bitmap_t cpus_of_cores(hwloc_topology_t topology, hwloc_const_bitmap_t cpus, int skipped,
                             int count);

#endif
