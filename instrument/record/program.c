#include "instrument/record/program.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "instrument/base/json.h"
#include "instrument/base/memory.h"
#include "instrument/base/statistics.h"
#include "instrument/record/summary.h"

enum { MOST_CPUS = 8192, MOST_WARNINGS = 4 };

static bool mask_has(const char *mask, size_t digits, size_t cpu)
{
    return strtol((char[]){mask[digits - 1 - cpu / 4], '\0'}, NULL, 16) >> cpu % 4 & 1;
}

// Each thread spreads a load of 1 over the CPUs that it may use. Returns how many have more than 1.
static int crowded_cpus(const json_t *ranks_of_host)
{
    float *load = allocate(MOST_CPUS, sizeof *load);
    int crowded = 0;
    FOR_EACH (rank, ranks_of_host) {
        const char *mask = get_text(rank, "cpu_mask");
        size_t digits = strnlen(mask, MOST_CPUS / 4), allowed = 0;
        double threads = fmax(get_figure(rank, "threads"), get_figure(rank, "busy_threads"));
        for (size_t cpu = 0; cpu < 4 * digits; cpu++)
            allowed += mask_has(mask, digits, cpu);
        for (size_t cpu = 0; cpu < 4 * digits; cpu++)
            load[cpu] += mask_has(mask, digits, cpu) ? (float)threads / (float)allowed : 0;
    }
    for (size_t cpu = 0; cpu < MOST_CPUS; cpu++)
        crowded += load[cpu] > 1.001F;
    free(load);
    return crowded;
}

void program_conclude(json_t *record)
{
    json_t *machine = member_object(record, "machine"), *ranks = get(record, "profile.ranks");
    json_t *hosts = json_object(), *warnings = member_array(record, "warnings"), *neighbours;
    const char *host;
    FOR_EACH (rank, ranks)
        if (get(rank, "host"))
            json_array_append(member_array(hosts, get_text(rank, "host")), rank);
    put_count(machine, "nodes", (int64_t)json_object_size(hosts));
    put_whole(machine, "threads", tally_of(ranks, "threads").max);
    put_flag(machine, "oversubscribed", false);
    json_object_foreach (hosts, host, neighbours) {
        int cpus = crowded_cpus(neighbours);
        if (cpus > 0)
            put_flag(machine, "oversubscribed", true);
        if (cpus > 0 && json_array_size(warnings) < MOST_WARNINGS)
            append_text(warnings,
                        "%s is oversubscribed: it has more threads than its %d CPU%s, so much of "
                        "the waiting is for a core",
                        host, cpus, cpus > 1 ? "s" : "");
    }
    json_decref(hosts);
    summary_add(record);
}
