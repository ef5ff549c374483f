#include "kernels/matrix/cores.h"

#include <math.h>
#include <omp.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "instrument/base/system_file.h"

void cpus_of_process(bool cpus[MOST_CPUS])
{
    cpu_set_t mask[MOST_CPUS / CPU_SETSIZE] = {0};
    int numbers[MOST_CPUS];
    sched_getaffinity(0, sizeof mask, mask);
    for (int cpu = 0; cpu < MOST_CPUS; cpu++)
        cpus[cpu] = CPU_ISSET_S(cpu, sizeof mask, mask);
    // With OMP_PROC_BIND, libgomp narrows the main thread's mask, but its places remember the CPUs.
    for (int place = 0; omp_get_proc_bind() != omp_proc_bind_false && place < omp_get_num_places();
         place++) {
        omp_get_place_proc_ids(place, numbers);
        for (int i = 0; i < omp_get_place_num_procs(place); i++)
            cpus[numbers[i]] = true;
    }
}

void cpus_to_cores(bool cpus[MOST_CPUS])
{
    for (int cpu = 0; cpu < MOST_CPUS; cpu++) {
        char path[80];
        if (!cpus[cpu])
            continue;
        snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list",
                 cpu);
        double first = system_file_figure(path, "");
        cpus[cpu] = false;
        cpus[first >= 0 && first < cpu ? (int)first : cpu] = true;
    }
}

int default_threads(double share, double cgroup_cpus, int ranks)
{
    const char *asked = getenv("OMP_NUM_THREADS");
    if (asked && strtol(asked, NULL, 10) > 0)
        return omp_get_max_threads();
    return (int)fmax(1, fmin(share + 1e-6, cgroup_cpus / ranks));
}
