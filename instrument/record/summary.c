#include "instrument/record/summary.h"

#include <math.h>

#include "instrument/base/json.h"
#include "instrument/base/statistics.h"
#include "instrument/record/shares.h"
#include "instrument/record/verdict.h"

static const char *level_of(const TimeShare *kind, double share)
{
    if (isnan(share))
        return NULL;
    if (share > kind->high)
        return "HIGH";
    return share < kind->low ? "LOW" : "AVERAGE";
}

static void put_times(json_t *into, const json_t *times, const char *total_field, bool threaded)
{
    Tally total = tally_of(times, total_field), useful = tally_of(times, "computation_seconds");
    put_figure(into, "wall_seconds", total.max);
    for (const TimeShare *kind = TIME_SHARES; kind < TIME_SHARES + SHARES; kind++) {
        Tally part = tally_of(times, kind->field);
        double share = tally_mean(&part) / tally_mean(&total);
        put_figure(into, kind->field, tally_mean(&part));
        put_figure(member_object(into, "shares"), kind->key, share);
        put_text(member_object(into, "levels"), kind->key, level_of(kind, share));
    }
    Tally mpi_io = tally_of(times, "mpi_io_seconds");
    put_figure(into, "mpi_io_seconds", tally_mean(&mpi_io));
    // Without threads, serial time is simply the computation.
    if (!threaded)
        put(get(into, "levels"), TIME_SHARES[SHARE_SERIAL].key, NULL);
    put_figure(into, "load_balance_efficiency", tally_mean(&useful) / useful.max);
    put_figure(into, "communication_efficiency", useful.max / total.max);
    put_figure(into, "parallel_efficiency", tally_mean(&useful) / total.max);
}

static void put_counters(json_t *summary, const json_t *ranks)
{
    json_t *by_rank = json_array(), *counters = member_object(summary, "counters"), *unused;
    const char *name;
    FOR_EACH (rank, ranks)
        json_array_append(by_rank, get(rank, "counters"));
    json_object_foreach (json_array_get(by_rank, 0), name, unused) {
        Tally tally = tally_of(by_rank, name);
        json_t *counter = member_object(counters, name);
        put_count(counter, "ranks", tally.count);
        put_figure(counter, "average", tally_mean(&tally));
        put_figure(counter, "min", tally.min);
        put_whole(counter, "min_rank", tally.count ? (double)tally.min_rank : NAN);
        put_figure(counter, "max", tally.max);
        put_whole(counter, "max_rank", tally.count ? (double)tally.max_rank : NAN);
    }
    json_decref(by_rank);
    double cycles = get_figure(counters, "cycles.average");
    put_figure(summary, "cpi", cycles / get_figure(counters, "instructions.average"));
    put_figure(summary, "memory_bound",
               get_figure(counters, "backend_stall_cycles.average") / cycles);
    // Linux has no general event for such stalls on most processors since Haswell and Zen 2.
    put_text(summary, "memory_bound_note",
             cycles > 0 && isnan(get_figure(summary, "memory_bound"))
                 ? "this processor counts cycles, but has no general event for back-end stalls"
                 : NULL);
    put(summary, "sampling_note", json_incref(get(json_array_get(ranks, 0), "sampling_note")));
    put(summary, "counters_note", json_incref(get(json_array_get(ranks, 0), "counters_note")));
}

void summary_add(json_t *record)
{
    json_t *summary = member_object(record, "summary"), *ranks = get(record, "profile.ranks");
    json_t *judged = json_array();
    bool focused = get_text(record, "profile.focus")[0] != '\0';
    bool threaded = get_count(record, "machine.threads") > 1;
    put_times(summary, ranks, "wall_seconds", threaded);
    put_figure(summary, "gflops", NAN);
    Tally memory = tally_of(ranks, "peak_memory_bytes");
    put_whole(summary, "peak_memory_bytes", memory.max);
    put_count(summary, "peak_memory_rank", memory.max_rank);
    put_whole(summary, "mean_memory_bytes", tally_mean(&memory));
    put_counters(summary, ranks);
    FOR_EACH (rank, ranks)
        json_array_append(judged, judged_times(record, rank));
    put_times(member_object(summary, "judged"), judged, focused ? "seconds" : "wall_seconds",
              threaded);
    json_decref(judged);
    verdict_add(record);
}
