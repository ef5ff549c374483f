// What a rank sees of its node: a name, and a core of its own for each of its threads.
#include "tests/simulator/simulator.h"

#include <omp.h>
#include <sched.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

int gethostname(char *name, size_t size)
{
    snprintf(name, size, "simulated%d", self ? self->rank / ranks_per_node : 0);
    return 0;
}

int sched_getaffinity(pid_t process, size_t size, cpu_set_t *cpus)
{
    int threads = omp_get_max_threads();
    CPU_ZERO_S(size, cpus);
    if (!self)
        return syscall(SYS_sched_getaffinity, process, size, cpus) < 0 ? -1 : 0;
    for (int thread = 0; thread < threads; thread++)
        CPU_SET_S(self->rank * threads + thread, size, cpus);
    return 0;
}

int sched_setaffinity(pid_t process, size_t size, const cpu_set_t *cpus)
{
    return 0;
}
