#include "app/job/placement.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>

#include "app/job/split.h"
#include "comm/task/toolkit.h"
#include "instrument/base/json.h"
#include "instrument/base/memory.h"
#include "instrument/base/system_file.h"
#include "instrument/base/text.h"
#include "instrument/machine/host.h"
#include "instrument/region.h"

static hwloc_bitmap_t bitmap_of_process(void)
{
    bool allowed[MOST_CPUS];
    hwloc_bitmap_t cpus = cpus_none();
    cpus_of_process(allowed);
    for (unsigned cpu = 0; cpu < MOST_CPUS; cpu++)
        if (allowed[cpu])
            hwloc_bitmap_set(cpus, cpu);
    return cpus;
}

void placement_survey(Placement *placement)
{
    placement->cpus = bitmap_of_process();
    placement->topology = topology_load();
    placement->limits = limits_read();
}

void placement_release(Placement *placement)
{
    hwloc_bitmap_free(placement->cpus);
    if (placement->topology)
        hwloc_topology_destroy(placement->topology);
}

// Ranks compete for cores when they are on one machine, even if MPI is told that they are not.
static MPI_Comm ranks_on_my_machine(const World *world)
{
    uint64_t mine = machine_identity(), *all = allocate((size_t)world->size, sizeof *all);
    int first = -1, count = 0;
    all_gather(&mine, sizeof mine, all, MPI_COMM_WORLD);
    for (int rank = world->size - 1; rank >= 0; rank--)
        if (all[rank] == mine) {
            first = rank;
            count++;
        }
    free(all);
    if (all_true(count == world->node_size, MPI_COMM_WORLD))
        return comm_split(world->node, 0, count);
    return comm_split(MPI_COMM_WORLD, first, count == world->size ? count : 0);
}

int placement_predict_threads(const Placement *placement, int ranks)
{
    return default_threads((double)core_count(placement->topology, placement->cpus) / ranks,
                           placement->limits.cgroup_cpus, ranks);
}

// The ranks of one machine, and the cores that each may use.
typedef struct {
    MPI_Comm comm;
    int ranks, me;
    hwloc_bitmap_t *cores;
} Neighbours;

static Neighbours meet_neighbours(const Placement *placement, const World *world)
{
    Neighbours all = {.comm = ranks_on_my_machine(world)};
    MPI_Comm_size(all.comm, &all.ranks);
    MPI_Comm_rank(all.comm, &all.me);
    hwloc_bitmap_t mine = cores_of_cpus(placement->topology, placement->cpus);
    size_t length = (size_t)all_reduce_figure(hwloc_bitmap_nr_ulongs(mine), MPI_MAX, all.comm);
    unsigned long *words = allocate(length * ((size_t)all.ranks + 1), sizeof *words);
    hwloc_bitmap_to_ulongs(mine, (unsigned)length, words);
    all_gather(words, (int)(length * sizeof *words), words + length, all.comm);
    all.cores = allocate((size_t)all.ranks, sizeof(hwloc_bitmap_t));
    for (size_t rank = 0; rank < (size_t)all.ranks; rank++) {
        all.cores[rank] = cpus_none();
        hwloc_bitmap_from_ulongs(all.cores[rank], (unsigned)length, words + (rank + 1) * length);
    }
    hwloc_bitmap_free(mine);
    free(words);
    return all;
}

static void leave_neighbours(Neighbours *all)
{
    for (int rank = 0; rank < all->ranks; rank++)
        hwloc_bitmap_free(all->cores[rank]);
    free(all->cores);
    comm_release(&all->comm);
}

static int threads_by_default(const Placement *placement, const Neighbours *all, int *scratch)
{
    bool cores[MOST_CPUS];
    for (unsigned core = 0; core < MOST_CPUS; core++)
        cores[core] = hwloc_bitmap_isset(all->cores[all->me], core);
    return default_threads(share_of_cores(cores, all->comm, scratch), placement->limits.cgroup_cpus,
                           all->ranks);
}

// Only when the ranks that share their CPUs fill them exactly: a job that leaves cores free may
// have neighbours, which binding would run into.
static void bind_if_full(Placement *placement, const Neighbours *all, const int *threads)
{
    int before = 0, total = 0, me = all->me;
    for (int rank = 0; rank < all->ranks; rank++)
        if (hwloc_bitmap_isequal(all->cores[rank], all->cores[me])) {
            before += rank < me ? threads[rank] : 0;
            total += threads[rank];
        }
    if (total != hwloc_bitmap_weight(all->cores[me]) || total == threads[me] ||
        omp_get_proc_bind() != omp_proc_bind_false)
        return;
    hwloc_bitmap_t mine = cpus_of_cores(placement->topology, placement->cpus, before, threads[me]);
    hwloc_bitmap_free(placement->cpus);
    placement->cpus = mine;
    cpus_bind_thread(mine);
    placement->bound_here = true;
}

static void read_thread_cpus(void *sets, int thread, int threads)
{
    (void)threads;
    ((hwloc_bitmap_t *)sets)[thread] = cpus_of_thread();
}

// The main thread keeps all the CPUs, because threads that BLIS starts later inherit them. The
// scheduler gives it the core that the others leave free.
static void bind_worker(void *context, int thread, int threads)
{
    const Placement *placement = context;
    hwloc_bitmap_t mine = cpus_of_cores(placement->topology, placement->cpus, thread, 1);
    (void)threads;
    if (thread > 0)
        cpus_bind_thread(mine);
    hwloc_bitmap_free(mine);
}

// The caller frees each set, and the array.
static hwloc_bitmap_t *cpus_by_thread(const Placement *placement)
{
    hwloc_bitmap_t *sets = allocate((size_t)placement->threads, sizeof(hwloc_bitmap_t));
    team_run("survey", placement->threads, read_thread_cpus, sets);
    return sets;
}

static void describe_threads(Placement *placement)
{
    hwloc_bitmap_t *sets = cpus_by_thread(placement);
    char text[200];
    for (int thread = 0; thread < placement->threads; thread++) {
        hwloc_bitmap_list_snprintf(text, sizeof text, sets[thread]);
        text_append(placement->thread_cpus, sizeof placement->thread_cpus, "%s%s",
                    thread ? " " : "", text);
        hwloc_bitmap_free(sets[thread]);
    }
    free(sets);
}

// Each thread spreads a load of 1 over its cores. The caller frees the machine's load by core.
static float *load_on_cores(const Placement *placement, MPI_Comm machine, int *count)
{
    hwloc_bitmap_t *sets = cpus_by_thread(placement),
                   mine = cores_of_cpus(placement->topology, placement->cpus);
    *count = (int)all_reduce_figure(hwloc_bitmap_last(mine) + 1, MPI_MAX, machine);
    float *load = allocate((size_t)*count, sizeof *load);
    for (int thread = 0; thread < placement->threads; thread++) {
        hwloc_bitmap_t cores = cores_of_cpus(placement->topology, sets[thread]);
        for (int core = -1; (core = hwloc_bitmap_next(cores, core)) >= 0 && core < *count;)
            load[core] += 1.0F / (float)hwloc_bitmap_weight(cores);
        hwloc_bitmap_free(cores);
        hwloc_bitmap_free(sets[thread]);
    }
    hwloc_bitmap_free(mine);
    free(sets);
    all_reduce(load, *count, MPI_FLOAT, MPI_SUM, machine);
    return load;
}

// A core with a load of more than 1 is contended, even if it has hyperthreads.
static bool find_overlap(Placement *placement, MPI_Comm machine)
{
    hwloc_bitmap_t crowded = cpus_none();
    char text[200];
    int cores;
    float *load = load_on_cores(placement, machine, &cores);
    double contending = 0, total = 0;
    for (int core = 0; core < cores; core++) {
        total += load[core];
        if (load[core] > 1.001F) {
            hwloc_bitmap_set(crowded, (unsigned)core);
            contending += load[core];
        }
    }
    hwloc_bitmap_list_snprintf(text, sizeof text, crowded);
    hwloc_bitmap_free(crowded);
    free(load);
    bool over_quota = total > ceil(placement->limits.cgroup_cpus) + 0.01;
    if (contending > 0)
        snprintf(placement->overlap_warning, sizeof placement->overlap_warning,
                 "threads overlap on %.100s: %.0f share core %s, so timings are oversubscribed; %s",
                 host_name(), contending, text,
                 omp_get_proc_bind() != omp_proc_bind_false
                     ? "unset OMP_PROC_BIND and OMP_PLACES, or have the launcher bind each rank"
                     : "use fewer ranks, lower grid.threads, or give each rank more whole cores");
    else if (over_quota)
        snprintf(
            placement->overlap_warning, sizeof placement->overlap_warning,
            "threads overlap on %.100s: %.0f share a cgroup quota of %.1f CPUs, so timings are "
            "oversubscribed; use fewer ranks or lower grid.threads",
            host_name(), total, placement->limits.cgroup_cpus);
    return contending > 0 || over_quota;
}

void placement_settle(Placement *placement, const World *world, int64_t threads, bool bind)
{
    placement_survey(placement);
    Neighbours all = meet_neighbours(placement, world);
    int *all_threads = allocate((size_t)all.ranks, sizeof *all_threads);
    int wanted =
        threads != AUTO ? (int)threads : threads_by_default(placement, &all, world->scratch);
    int allowed = (int)min64(wanted, omp_get_thread_limit());
    all_gather(&allowed, sizeof allowed, all_threads, all.comm);
    if (bind)
        bind_if_full(placement, &all, all_threads);
    // Threads start here, and inherit the binding.
    omp_set_dynamic(0);
    placement->threads = team_size_granted(team_start(allowed));
    if (placement->threads < wanted)
        snprintf(placement->limit_warning, sizeof placement->limit_warning,
                 "OpenMP gives %d of the %d threads asked for; check OMP_THREAD_LIMIT",
                 placement->threads, wanted);
    bool crowded = find_overlap(placement, all.comm);
    if (bind && !crowded &&
        placement->threads == core_count(placement->topology, placement->cpus) &&
        omp_get_proc_bind() == omp_proc_bind_false)
        team_run("bind", placement->threads, bind_worker, placement);
    describe_threads(placement);
    placement->oversubscribed = !all_true(!crowded, MPI_COMM_WORLD);
    free(all_threads);
    leave_neighbours(&all);
}

json_t *placement_describe(const Placement *placement, const World *world)
{
    char cpus[200];
    json_t *binding = json_object();
    hwloc_bitmap_list_snprintf(cpus, sizeof cpus, placement->cpus);
    put_count(binding, "rank", world->rank);
    put_text(binding, "host", host_name());
    put_count(binding, "node", world->node_id);
    put_count(binding, "threads", placement->threads);
    put_text(binding, "cpus", cpus);
    put_text(binding, "thread_cpus", placement->thread_cpus);
    put_flag(binding, "bound_by_gridmul", placement->bound_here);
    return binding;
}
