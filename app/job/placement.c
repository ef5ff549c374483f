#include "app/job/placement.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "app/job/split.h"
#include "instrument/base/json.h"
#include "instrument/base/memory.h"
#include "instrument/base/system_file.h"
#include "instrument/base/text.h"
#include "instrument/machine/host.h"
#include "instrument/region.h"
#include "kernels/integers.h"
#include "kernels/team.h"

// With OMP_PROC_BIND, libgomp narrows the main thread's mask before main, but its places remember.
static CpuMask process_mask(void)
{
    CpuMask mask = mask_of_thread();
    int cpus[MAX_CPUS];
    for (int place = 0; omp_get_proc_bind() != omp_proc_bind_false && place < omp_get_num_places();
         place++) {
        omp_get_place_proc_ids(place, cpus);
        for (int i = 0; i < omp_get_place_num_procs(place); i++)
            mask_add(&mask, cpus[i] % MAX_CPUS);
    }
    return mask;
}

void placement_survey(Placement *placement)
{
    placement->cpus = process_mask();
    topology_read(&placement->topology);
    placement->limits = limits_read();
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

static int default_threads(const Placement *placement, double share_of_cores, int ranks)
{
    if (getenv("OMP_NUM_THREADS"))
        return omp_get_max_threads();
    return (int)fmax(1, fmin(share_of_cores + 1e-6, placement->limits.cgroup_cpus / ranks));
}

int placement_predict_threads(const Placement *placement, int ranks)
{
    CpuMask cores = mask_cores(&placement->cpus, &placement->topology);
    return default_threads(placement, (double)mask_count(&cores) / ranks, ranks);
}

// A core that several ranks may use counts as a fraction for each.
static double fair_share(const CpuMask *cores, int ranks, int me)
{
    double share = 0;
    for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
        int users = 0;
        for (int rank = 0; rank < ranks && mask_has(&cores[me], cpu); rank++)
            users += mask_has(&cores[rank], cpu);
        share += users ? 1.0 / users : 0;
    }
    return share;
}

// The CPUs of `count` cores of this rank's mask, from core number `first` on.
static CpuMask cores_of_mask(const Placement *placement, int first, int count)
{
    CpuMask all = mask_cores(&placement->cpus, &placement->topology), cores = {0}, cpus = {0};
    for (int cpu = 0, index = 0; cpu < MAX_CPUS; cpu++) {
        if (mask_has(&all, cpu) && index++ >= first && index <= first + count)
            mask_add(&cores, cpu);
        if (mask_has(&placement->cpus, cpu) && mask_has(&cores, placement->topology.core_of[cpu]))
            mask_add(&cpus, cpu);
    }
    return cpus;
}

// Only when the ranks that share a mask fill it exactly: a job that leaves cores free may have
// neighbours, which binding would run into.
static void bind_if_full(Placement *placement, const CpuMask *cores, const int *threads, int ranks,
                         int me)
{
    int before = 0, total = 0;
    for (int rank = 0; rank < ranks; rank++)
        if (memcmp(&cores[rank], &cores[me], sizeof *cores) == 0) {
            before += rank < me ? threads[rank] : 0;
            total += threads[rank];
        }
    if (total != mask_count(&cores[me]) || total == threads[me] ||
        omp_get_proc_bind() != omp_proc_bind_false)
        return;
    placement->cpus = cores_of_mask(placement, before, threads[me]);
    mask_bind_thread(&placement->cpus);
    placement->bound_here = true;
}

static void read_thread_mask(void *masks, int thread, int threads)
{
    (void)threads;
    ((CpuMask *)masks)[thread] = mask_of_thread();
}

// The main thread keeps the whole mask, because threads that BLIS starts later inherit it. The
// scheduler gives it the core that the others leave free.
static void bind_worker(void *context, int thread, int threads)
{
    const Placement *placement = context;
    CpuMask mine = cores_of_mask(placement, thread, 1);
    (void)threads;
    if (thread > 0)
        mask_bind_thread(&mine);
}

// The caller frees them.
static CpuMask *thread_masks(const Placement *placement)
{
    CpuMask *masks = allocate((size_t)placement->threads, sizeof *masks);
    team_run("survey", placement->threads, read_thread_mask, masks);
    return masks;
}

static void describe_threads(Placement *placement)
{
    CpuMask *masks = thread_masks(placement);
    char text[200];
    for (int thread = 0; thread < placement->threads; thread++) {
        mask_text(&masks[thread], text, sizeof text);
        text_append(placement->thread_cpus, sizeof placement->thread_cpus, "%s%s",
                    thread ? " " : "", text);
    }
    free(masks);
}

// Each thread spreads a load of 1 over its CPUs. A CPU with more than 1 is contended.
static bool find_overlap(Placement *placement, MPI_Comm machine)
{
    CpuMask *masks = thread_masks(placement), crowded = {0};
    float *load = allocate(MAX_CPUS, sizeof *load);
    char text[200];
    int cpus = 1;
    for (int thread = 0; thread < placement->threads; thread++) {
        for (int cpu = 0; cpu < MAX_CPUS; cpu++)
            if (mask_has(&masks[thread], cpu)) {
                load[cpu] += 1.0F / (float)mask_count(&masks[thread]);
                cpus = cpu >= cpus ? cpu + 1 : cpus;
            }
    }
    cpus = (int)all_reduce_figure(cpus, MPI_MAX, machine);
    all_reduce(load, cpus, MPI_FLOAT, MPI_SUM, machine);
    double contending = 0, total = 0;
    for (int cpu = 0; cpu < cpus; cpu++) {
        total += load[cpu];
        if (load[cpu] > 1.001F) {
            mask_add(&crowded, cpu);
            contending += load[cpu];
        }
    }
    free(masks);
    free(load);
    mask_text(&crowded, text, sizeof text);
    bool over_quota = total > ceil(placement->limits.cgroup_cpus) + 0.01;
    if (contending > 0)
        snprintf(placement->overlap_warning, sizeof placement->overlap_warning,
                 "threads overlap on %.100s: %.0f share CPU %s, so timings are oversubscribed; %s",
                 host_name(), contending, text,
                 omp_get_proc_bind() != omp_proc_bind_false
                     ? "unset OMP_PROC_BIND and OMP_PLACES, or have the launcher bind each rank"
                     : "use fewer ranks, lower grid.threads, or give each rank more cores");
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
    int ranks, me;
    MPI_Comm machine = ranks_on_my_machine(world);
    MPI_Comm_size(machine, &ranks);
    MPI_Comm_rank(machine, &me);
    placement_survey(placement);
    CpuMask *cores = allocate((size_t)ranks, sizeof *cores);
    CpuMask my_cores = mask_cores(&placement->cpus, &placement->topology);
    int *all_threads = allocate((size_t)ranks, sizeof *all_threads);
    all_gather(&my_cores, sizeof my_cores, cores, machine);
    int wanted = threads != AUTO ? (int)threads
                                 : default_threads(placement, fair_share(cores, ranks, me), ranks);
    int allowed = (int)min64(wanted, omp_get_thread_limit());
    all_gather(&allowed, sizeof allowed, all_threads, machine);
    if (bind)
        bind_if_full(placement, cores, all_threads, ranks, me);
    // Threads start here, and inherit the binding.
    placement->threads = team_size_granted(allowed);
    if (placement->threads < wanted)
        snprintf(placement->limit_warning, sizeof placement->limit_warning,
                 "OpenMP gives %d of the %d threads asked for; check OMP_THREAD_LIMIT",
                 placement->threads, wanted);
    bool crowded = find_overlap(placement, machine);
    my_cores = mask_cores(&placement->cpus, &placement->topology);
    if (bind && !crowded && placement->threads == mask_count(&my_cores) &&
        omp_get_proc_bind() == omp_proc_bind_false)
        team_run("bind", placement->threads, bind_worker, placement);
    describe_threads(placement);
    placement->oversubscribed = !all_true(!crowded, MPI_COMM_WORLD);
    free(cores);
    free(all_threads);
    comm_release(&machine);
}

json_t *placement_describe(const Placement *placement, const World *world)
{
    char cpus[200];
    json_t *binding = json_object();
    mask_text(&placement->cpus, cpus, sizeof cpus);
    put_count(binding, "rank", world->rank);
    put_text(binding, "host", host_name());
    put_count(binding, "node", world->node_id);
    put_count(binding, "threads", placement->threads);
    put_text(binding, "cpus", cpus);
    put_text(binding, "thread_cpus", placement->thread_cpus);
    put_flag(binding, "bound_by_gridmul", placement->bound_here);
    return binding;
}
