#include "instrument/profile/profile.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "instrument/base/json.h"
#include "instrument/base/memory.h"
#include "instrument/base/system_file.h"
#include "instrument/machine/counters.h"
#include "instrument/profile/activity.h"
#include "instrument/profile/clocks.h"
#include "instrument/profile/events.h"
#include "instrument/profile/gathering.h"
#include "instrument/profile/imbalance.h"
#include "instrument/profile/meetings.h"
#include "instrument/profile/peers.h"
#include "instrument/profile/sites.h"
#include "instrument/profile/timekeeping.h"
#include "instrument/profile/trace.h"
#include "instrument/profile/traffic.h"
#include "instrument/region.h"

static ProfileOptions options;
static Exchange exchange;
static json_t *counters_at_stop;

Exchange *profile_start(const ProfileOptions *given)
{
    options = *given;
    (options.describe_program ? exchange_borrow_world : exchange_open)(&exchange);
    clocks_compare(&exchange);
    traffic_start(exchange.rank, exchange.size);
    peers_start();
    if (options.trace_path[0])
        trace_start();
    counters_start();
    ledger_start(options.focus, options.count_calls,
                 options.count_calls && options.describe_program);
    return &exchange;
}

void profile_stop(void)
{
    ledger_lock();
    ledger.counting = false;
    double now = ledger_update();
    activity_freeze(now);
    Meeting last = meeting_make(LAST_MEETING, SIDE_BOTH, now);
    meetings_log_wait(&last, now, now, 1);
    counters_describe(counters_at_stop = json_object());
    ledger_unlock();
}

static void put_times(json_t *object, const char *total_key, const Region *region, bool matched)
{
    double known = options.count_calls ? 1 : NAN, files_known = ledger.locating ? 1 : NAN;
    double mpi = known * fmin(region->mpi, region->seconds), rest = region->seconds - mpi;
    double openmp = known * fmin(region->openmp, rest);
    double mpi_io = known * fmin(region->mpi_io, mpi);
    put_figure(object, total_key, region->seconds);
    put_figure(object, "mpi_seconds", mpi);
    put_figure(object, "mpi_imbalance_seconds", matched ? known * region->imbalance : NAN);
    put_figure(object, "computation_seconds", rest);
    put_figure(object, "openmp_seconds", openmp);
    put_figure(object, "openmp_imbalance_seconds", region->openmp_imbalance);
    put_figure(object, "serial_seconds", rest - openmp);
    put_figure(object, "io_seconds", files_known * (region->io + mpi_io));
    put_figure(object, "mpi_io_seconds", mpi_io);
    put_figure(object, "off_cpu_seconds", known * region->off_cpu);
}

static void describe_times(json_t *rank, bool matched)
{
    Region whole = {0};
    json_t *regions = member_array(rank, "regions");
    for (const Region *region = ledger.regions; region < ledger.regions + ledger.region_count;
         region++) {
        json_t *item = append_object(regions);
        put_text(item, "name", region->name);
        put_count(item, "entries", region->entries);
        put_times(item, "seconds", region, matched);
        whole.seconds += region->seconds;
        whole.mpi += region->mpi;
        whole.imbalance += region->imbalance;
        whole.openmp += region->openmp;
        whole.openmp_imbalance += region->openmp_imbalance;
        whole.io += region->io;
        whole.mpi_io += region->mpi_io;
        whole.off_cpu += region->off_cpu;
    }
    put_times(rank, "wall_seconds", &whole, matched);
    put_figure(rank, "collective_seconds", options.count_calls ? ledger.collective_seconds : NAN);
    put_count(rank, "threads", ledger.most_threads > 0 ? ledger.most_threads : 1);
}

static void describe_files(json_t *rank, const char *interface, const FileUse *uses)
{
    static const char *const OPERATIONS[ACCESSES] = {"", "read", "write", "other"};
    for (int access = ACCESS_READ; access < ACCESSES; access++)
        if (uses[access].calls > 0)
            json_array_append_new(
                member_array(rank, "io"),
                json_pack("{ss ss sI sI sf}", "interface", interface, "operation",
                          OPERATIONS[access], "calls", (json_int_t)uses[access].calls, "bytes",
                          (json_int_t)uses[access].bytes, "seconds", uses[access].seconds));
}

static json_t *describe_rank(double flops, double caused_wait, bool matched)
{
    json_t *rank = json_object();
    put_count(rank, "rank", exchange.rank);
    put_text(rank, "host", host_name());
    put_count(rank, "host_cpus", sysconf(_SC_NPROCESSORS_ONLN));
    put_figure(rank, "flops", flops);
    if (counters_at_stop)
        json_object_update(rank, counters_at_stop);
    else
        counters_describe(rank);
    put_figure(rank, "caused_wait_seconds", options.count_calls ? caused_wait : NAN);
    describe_times(rank, matched);
    if (options.count_calls)
        put(rank, "activity", activity_describe(clock_now()));
    events_describe(rank);
    sites_describe(rank, matched);
    describe_files(rank, "MPI-IO", ledger.mpi_files);
    describe_files(rank, "system", ledger.system_files);
    peers_flush();
    traffic_describe(rank);
    if (options.describe_program)
        options.describe_program(rank);
    put_count(rank, "dropped", ledger.dropped);
    return rank;
}

json_t *profile_so_far(void)
{
    if (!counters_at_stop)
        ledger_update();
    return describe_rank(NAN, NAN, false);
}

static void take_text(const char *text, void *gathering)
{
    gathering_take(gathering, json_loads(text, 0, NULL));
}

void profile_finish(json_t *record, double flops, Status *status)
{
    clocks_compare(&exchange);
    double caused_wait = imbalance_settle(&exchange);
    if (options.trace_path[0])
        trace_write(&exchange, options.trace_path, host_name(), status);
    json_t *rank = describe_rank(flops, caused_wait, true);
    char *text = json_dumps(rank, JSON_COMPACT);
    if (!text)
        out_of_memory();
    json_decref(rank);
    Gathering gathering = gathering_begin();
    exchange_texts(&exchange, text, take_text, &gathering);
    free(text);
    gathering_finish(&gathering, record, options.focus);
}
