#include "comm/api/survey.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

void survey_machines(const World *world, const Limits *limits, Machine machines[ELEMENT_TYPES])
{
    for (int type = 0; type < ELEMENT_TYPES; type++) {
        Machine *machine = &machines[type];
        *machine = machine_here(type, limits);
        double rows = (double)machine->blocking.tile_rows;
        double cols = (double)machine->blocking.tile_cols;
        double least[] = {machine->node_memory,
                          machine->rank_memory,
                          machine->shared_memory,
                          machine->has_microkernel,
                          rows,
                          -rows,
                          cols,
                          -cols};
        all_reduce(least, sizeof least / sizeof *least, MPI_DOUBLE, MPI_MIN, world->comm);
        all_broadcast(machine, sizeof *machine, 0, world->comm);
        machine->node_memory = least[0];
        machine->rank_memory = least[1];
        machine->shared_memory = least[2];
        machine->has_microkernel = least[3] != 0;
        machine->same_kernel_everywhere = least[4] == -least[5] && least[6] == -least[7];
        machine->ranks = world->size;
        machine->ranks_per_node = world->largest_node;
        machine->nodes = &world->nodes;
    }
}

double share_of_cores(const bool cores[MOST_CPUS], MPI_Comm machine, int *scratch)
{
    int count = MOST_CPUS, *users = scratch;
    double share = 0;
    while (count > 0 && !cores[count - 1])
        count--;
    count = (int)all_reduce_figure(count, MPI_MAX, machine);
    for (int core = 0; core < count; core++)
        users[core] = cores[core];
    all_reduce(users, count, MPI_INT, MPI_SUM, machine);
    for (int core = 0; core < count; core++)
        share += cores[core] ? 1.0 / users[core] : 0;
    return share;
}

static double number_in(const char *variable)
{
    const char *text = getenv(variable);
    return text ? (double)strtol(text, NULL, 10) : 0;
}

// 0 if the launcher does not say.
static double ranks_on_this_node(void)
{
    double of_mpi = fmax(number_in("MPI_LOCALNRANKS"), number_in("OMPI_COMM_WORLD_LOCAL_SIZE"));
    return of_mpi > 0 ? of_mpi : number_in("SLURM_STEP_TASKS_PER_NODE");
}

static int count_of(const bool marks[MOST_CPUS])
{
    int count = 0;
    for (int index = 0; index < MOST_CPUS; index++)
        count += marks[index];
    return count;
}

// Returns whether the process is bound.
static bool find_own_cores(bool cores[MOST_CPUS])
{
    cpus_of_process(cores);
    bool is_bound = count_of(cores) != sysconf(_SC_NPROCESSORS_ONLN);
    cpus_to_cores(cores);
    return is_bound;
}

int survey_threads(const World *world, const Limits *limits)
{
    bool cores[MOST_CPUS], is_bound = find_own_cores(cores);
    int ranks = world->node_size;
    double share = share_of_cores(cores, world->node, world->scratch), all = ranks_on_this_node();
    // Ranks outside the communicator compete for the cores of a rank that is not bound.
    if (!is_bound && all > ranks)
        return default_threads(share * ranks / all, limits->cgroup_cpus, (int)all);
    return default_threads(share, limits->cgroup_cpus, ranks);
}

Machine survey_alone(ElementType type, int ranks)
{
    Limits limits = limits_read();
    Machine machine = machine_here(type, &limits);
    bool cores[MOST_CPUS], is_bound = find_own_cores(cores);
    int all = ranks_on_this_node() > 0 ? (int)ranks_on_this_node() : ranks;
    machine.ranks = ranks;
    machine.ranks_per_node = all < ranks ? all : ranks;
    machine.threads =
        default_threads((double)count_of(cores) / (is_bound ? 1 : all), limits.cgroup_cpus, all);
    return machine;
}
