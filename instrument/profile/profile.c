#include "instrument/profile/profile.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "instrument/base/json.h"
#include "instrument/base/memory.h"
#include "instrument/base/statistics.h"
#include "instrument/base/system_file.h"
#include "instrument/base/text.h"
#include "instrument/machine/counters.h"
#include "instrument/pmpi/peers.h"
#include "instrument/profile/activity.h"
#include "instrument/profile/clocks.h"
#include "instrument/profile/events.h"
#include "instrument/profile/imbalance.h"
#include "instrument/profile/ledger.h"
#include "instrument/profile/timekeeping.h"
#include "instrument/profile/trace.h"
#include "instrument/profile/traffic.h"

// In the order of the DROPPED_ bits.
static const char *const DROPPED_NOTES[] = {
    "regions past 128 names or 64 levels were counted in the region around them",
    "events past 8192 kinds on a rank are listed by call, without size or region",
    "requests past 32768 at once on a rank add nothing to wait sizes or MPI imbalance",
    "messages past 32768 pairs of peer and tag on a rank add nothing to MPI imbalance",
    "MPI imbalance is an estimate: long waits were all matched, and short ones sampled",
    "the traffic matrix has each rank's heaviest flows only",
    "the trace ends early, at 200000 marks on a rank",
};

static ProfileOptions options;
static Exchange exchange;

void profile_start(const ProfileOptions *given)
{
    int threading;
    options = *given;
    PMPI_Query_thread(&threading);
    exchange_open(&exchange);
    clocks_compare(&exchange);
    traffic_start(exchange.rank, exchange.size);
    peers_start();
    if (options.trace_path[0])
        trace_start();
    counters_start();
    ledger_start(options.focus, options.count_calls, threading == MPI_THREAD_MULTIPLE);
}

static void put_times(json_t *object, const char *total_key, const Region *region)
{
    double mpi = options.count_calls ? fmin(region->mpi, region->seconds) : NAN;
    double openmp = options.count_calls ? fmin(region->openmp, region->seconds - mpi) : NAN;
    put_figure(object, total_key, region->seconds);
    put_figure(object, "mpi_seconds", mpi);
    put_figure(object, "mpi_imbalance_seconds", options.count_calls ? region->imbalance : NAN);
    put_figure(object, "computation_seconds", region->seconds - mpi);
    put_figure(object, "openmp_seconds", openmp);
    put_figure(object, "openmp_imbalance_seconds", region->openmp_imbalance);
    put_figure(object, "serial_seconds", region->seconds - mpi - openmp);
}

static void describe_times(json_t *rank)
{
    Region whole = {0};
    json_t *regions = member_array(rank, "regions");
    for (const Region *region = ledger.regions; region < ledger.regions + ledger.region_count;
         region++) {
        json_t *item = append_object(regions);
        put_text(item, "name", region->name);
        put_count(item, "entries", region->entries);
        put_times(item, "seconds", region);
        whole.seconds += region->seconds;
        whole.mpi += region->mpi;
        whole.imbalance += region->imbalance;
        whole.openmp += region->openmp;
        whole.openmp_imbalance += region->openmp_imbalance;
    }
    put_times(rank, "wall_seconds", &whole);
    put_figure(rank, "collective_seconds", options.count_calls ? ledger.collective_seconds : NAN);
    put_count(rank, "threads", ledger.most_threads > 0 ? ledger.most_threads : 1);
}

typedef struct {
    json_t *ranks, *events, *pairs;
} Gathered;

static void take_rank(const char *text, void *context)
{
    Gathered *gathered = context;
    json_t *rank = json_loads(text, 0, NULL);
    events_merge(gathered->events, get(rank, "events"));
    traffic_merge(gathered->pairs, get(rank, "traffic"));
    json_object_del(rank, "events");
    json_object_del(rank, "traffic");
    json_array_append_new(gathered->ranks, rank);
}

static void gather_ranks(json_t *record, const json_t *rank)
{
    json_t *profile = member_object(record, "profile");
    Gathered gathered = {member_array(profile, "ranks"), json_object(), json_object()};
    char *text = json_dumps(rank, JSON_COMPACT);
    if (!text)
        out_of_memory();
    exchange_reduce(&exchange, &ledger.dropped, 1, MPI_UNSIGNED, MPI_BOR);
    exchange_texts(&exchange, text, take_rank, &gathered);
    free(text);
    double longest = tally_of(gathered.ranks, "wall_seconds").max;
    put(profile, "events", events_finish(gathered.events, exchange.size * longest));
    put(profile, "traffic", traffic_finish(gathered.pairs));
    put_text(profile, "focus", options.focus);
    json_t *dropped = member_array(profile, "dropped");
    for (int bit = 0; bit < COUNT_OF(DROPPED_NOTES); bit++)
        if (ledger.dropped >> bit & 1) {
            append_text(dropped, "%s", DROPPED_NOTES[bit]);
            append_text(member_array(record, "warnings"), "the profile dropped detail: %s",
                        DROPPED_NOTES[bit]);
        }
    json_decref(gathered.events);
    json_decref(gathered.pairs);
}

void profile_finish(json_t *record, double flops, Status *status)
{
    json_t *rank = json_object();
    activity_freeze(ledger_stop());
    put_count(rank, "rank", exchange.rank);
    put_text(rank, "host", host_name());
    put_count(rank, "host_cpus", sysconf(_SC_NPROCESSORS_ONLN));
    put_figure(rank, "flops", flops);
    counters_describe(rank);
    clocks_compare(&exchange);
    double caused = imbalance_settle(&exchange);
    put_figure(rank, "caused_wait_seconds", options.count_calls ? caused : NAN);
    describe_times(rank);
    if (options.count_calls)
        put(rank, "activity", activity_describe());
    events_describe(rank);
    peers_flush();
    traffic_describe(rank);
    if (options.trace_path[0])
        trace_write(&exchange, options.trace_path, host_name(), status);
    gather_ranks(record, rank);
    json_decref(rank);
    exchange_close(&exchange);
}
