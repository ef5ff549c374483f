#include "app/doctor/examination.h"

#include <math.h>

#include "comm/task/toolkit.h"
#include "instrument/base/json.h"
#include "instrument/base/text.h"
#include "instrument/machine/counters.h"
#include "instrument/machine/cpu.h"
#include "instrument/machine/host.h"
#include "instrument/machine/mpi_library.h"
#include "instrument/region.h"

static void put_extensions(json_t *facts, const char *key, unsigned extensions)
{
    char names[40];
    extensions_text(extensions, names, sizeof names);
    put_text(facts, key, names);
}

// Only what like nodes share, so sizes are rounded to what differs by design.
static json_t *node_facts(const Job *job)
{
    static const char *const SHARED[] = {"cpu", "kernel_release", "mpi_library", "launcher"};
    const Limits *limits = &job->placement.limits;
    Extensions extensions = extensions_of(cpu_registers());
    json_t *facts = json_object(), *machine = json_object();
    machine_describe(machine);
    for (int i = 0; i < COUNT_OF(SHARED); i++)
        json_object_set(facts, SHARED[i], get(machine, SHARED[i]));
    json_decref(machine);
    put_extensions(facts, "extensions_in_cpu", extensions.present);
    put_extensions(facts, "extensions_enabled", extensions.usable);
    put_text(facts, "blis_version", blis_version());
    put_text(facts, "blis_kernel", kernel_choice()->name);
    put_text(facts, "blis_own_choice", kernel_choice()->own);
    put_figure(facts, "memory_bytes", round(limits->total_bytes / 1e9) * 1e9);
    put_figure(facts, "cgroup_memory_bytes", limits->cgroup_bytes);
    put_figure(facts, "cgroup_cpus", limits->cgroup_cpus);
    put_figure(facts, "ulimit_bytes", limits->address_space_bytes);
    put_text(facts, "huge_pages", limits->huge_pages);
    put_text(facts, "counters_note", counters_missing_reason());
    return facts;
}

static void keep_least(json_t *group, const json_t *rank, const char *key)
{
    put_figure(group, key, fmin(get_figure(group, key), get_figure(rank, key)));
}

json_t *group_nodes(const json_t *ranks)
{
    json_t *groups = json_array();
    FOR_EACH (rank, ranks) {
        json_t *facts = get(rank, "node_facts"), *home = NULL;
        if (!facts)
            continue;
        FOR_EACH (group, groups)
            home = json_equal(get(group, "facts"), facts) ? group : home;
        if (!home) {
            home = append_object(groups);
            json_object_set(home, "facts", facts);
        }
        json_array_append(member_array(home, "hosts"), get(rank, "host"));
        put_count(home, "count", get_count(home, "count") + 1);
        keep_least(home, rank, "available_bytes");
        keep_least(home, rank, "shared_free_bytes");
    }
    sort_by_figure(groups, "count", true);
    return groups;
}

void examine_nodes(Job *job)
{
    enum { TRIES = 4 };
    json_t *mine = placement_describe(&job->placement, &job->world);
    double rate = NAN;
    region_enter("kernel rate");
    all_barrier(MPI_COMM_WORLD);
    // The best of a few, so that a passing disturbance does not mark a rank as slow.
    for (int attempt = 0; attempt < TRIES; attempt++)
        rate = fmax(rate, kernel_rate(0.08));
    region_leave("kernel rate");
    put_figure(mine, "kernel_gflops", rate / 1e9);
    if (job->world.node_rank == 0) {
        put(mine, "node_facts", node_facts(job));
        put_figure(mine, "available_bytes", job->placement.limits.available_bytes);
        put_figure(mine, "shared_free_bytes", job->placement.limits.shared_free_bytes);
    }
    json_t *ranks = job_gather(job, mine);
    put(job->record, "nodes", group_nodes(ranks));
    FOR_EACH (rank, ranks)
        json_object_del(rank, "node_facts");
    put(job->record, "ranks", ranks);
}
