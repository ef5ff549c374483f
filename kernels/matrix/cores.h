// How many threads a rank gets when the user has not said.
#ifndef KERNELS_MATRIX_CORES_H
#define KERNELS_MATRIX_CORES_H

#include <stdbool.h>

// The most that Linux supports.
enum { MOST_CPUS = 8192 };

// Sets `cpus[i]` for each CPU that this process may run on, and clears the others.
void cpus_of_process(bool cpus[MOST_CPUS]);
// Leaves the first CPU of each core that has any in `cpus`.
void cpus_to_cores(bool cpus[MOST_CPUS]);
// OMP_NUM_THREADS; else the rank's share of the cores, within its share of a cgroup's quota.
int default_threads(double share, double cgroup_cpus, int ranks);

#endif
