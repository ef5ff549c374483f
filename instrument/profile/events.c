#include "instrument/profile/events.h"

#include <math.h>
#include <stdlib.h>

#include "instrument/base/json.h"
#include "instrument/base/statistics.h"
#include "instrument/base/text.h"
#include "instrument/profile/ledger.h"
#include "instrument/profile/sites.h"
#include "instrument/profile/trace.h"

enum { CAPACITY_BITS = 14, CAPACITY = 1 << CAPACITY_BITS, SIZE_UNKNOWN = -1 };

typedef struct {
    const Callee *routine;
    int64_t bucket;
    int region;
    int64_t calls, total_bytes;
    double seconds, shortest, longest;
} Event;

// The index is small and the events dense, so a run touches few pages of either.
static uint16_t index_table[CAPACITY];
static Event events[CAPACITY];
static int event_count;

int64_t size_bucket(int64_t bytes)
{
    int dropped_bits = bytes < 8 ? 0 : 61 - __builtin_clzll((uint64_t)bytes);
    return bytes >> dropped_bits << dropped_bits;
}

static Event *event_for(const Callee *routine, int region, int64_t bucket)
{
    uint64_t key = (uint64_t)bucket << 20 ^ (uintptr_t)routine << 8 ^ (uint64_t)region;
    uint64_t place = key * 0x9e3779b97f4a7c15U >> (64 - CAPACITY_BITS);
    for (; index_table[place]; place = (place + 1) % CAPACITY) {
        Event *event = &events[index_table[place] - 1];
        if (event->routine == routine && event->bucket == bucket && event->region == region)
            return event;
    }
    if (event_count >= CAPACITY / 2 && bucket != SIZE_UNKNOWN)
        return NULL;
    events[event_count] = (Event){routine, bucket, region, .shortest = INFINITY};
    index_table[place] = (uint16_t)++event_count;
    return &events[event_count - 1];
}

static void count_call(const Callee *routine, int64_t bytes, double seconds)
{
    Event *event = event_for(routine, ledger.current, size_bucket(bytes));
    if (!event) {
        ledger.dropped |= DROPPED_EVENTS;
        event = event_for(routine, 0, SIZE_UNKNOWN);
    }
    event->calls++;
    event->total_bytes += bytes;
    event->seconds += seconds;
    event->shortest = seconds < event->shortest ? seconds : event->shortest;
    event->longest = seconds > event->longest ? seconds : event->longest;
    if (routine->kind == KIND_COLLECTIVE || ledger.awaiting_collective)
        ledger.collective_seconds += seconds;
    sites_add(ledger.site, bytes, seconds);
    FileAccess access = routine->access ? routine->access : ledger.awaiting_file;
    if (access == ACCESS_NONE)
        return;
    ledger.mpi_files[access].calls += routine->access != ACCESS_NONE;
    ledger.mpi_files[access].bytes += routine->access ? bytes : 0;
    ledger.mpi_files[access].seconds += seconds;
    ledger.regions[ledger.current].mpi_io += seconds;
}

void events_add(const Callee *routine, int64_t bytes, double begin, double end)
{
    if (!ledger_is_paused()) {
        count_call(routine, bytes, end - begin);
        trace_call(routine->name, bytes, begin, end);
    }
    ledger.awaiting_collective = false;
    ledger.awaiting_file = ACCESS_NONE;
}

void events_describe(json_t *rank)
{
    json_t *list = member_array(rank, "events"), *calls = member_object(rank, "calls");
    for (const Event *event = events; event < events + event_count; event++) {
        json_t *item = append_object(list);
        put_text(item, "region", ledger.regions[event->region].name);
        put_text(item, "call", event->routine->name);
        put_whole(item, "bytes", event->bucket == SIZE_UNKNOWN ? NAN : (double)event->bucket);
        put_count(item, "calls", event->calls);
        put_count(item, "total_bytes", event->total_bytes);
        put_figure(item, "seconds", event->seconds);
        put_figure(item, "min_seconds", event->shortest);
        put_figure(item, "max_seconds", event->longest);
        add_figure(calls, event->routine->name, event->seconds);
    }
}

void events_merge(json_t *totals, const json_t *list)
{
    FOR_EACH (event, list) {
        char *key = text_format("%s %.0f %s", get_text(event, "call"), get_figure(event, "bytes"),
                                get_text(event, "region"));
        json_t *total = json_object_get(totals, key);
        if (total) {
            add_count(total, "calls", get_count(event, "calls"));
            add_count(total, "total_bytes", get_count(event, "total_bytes"));
            add_figure(total, "seconds", get_figure(event, "seconds"));
            put_figure(total, "min_seconds",
                       fmin(get_figure(total, "min_seconds"), get_figure(event, "min_seconds")));
            put_figure(total, "max_seconds",
                       fmax(get_figure(total, "max_seconds"), get_figure(event, "max_seconds")));
        } else {
            json_object_set(totals, key, event);
        }
        free(key);
    }
}

json_t *events_finish(json_t *totals, double wall_seconds)
{
    json_t *list = members_of(totals);
    double mpi_seconds = tally_of(list, "seconds").sum;
    FOR_EACH (event, list) {
        put_figure(event, "percent_mpi", 100 * get_figure(event, "seconds") / mpi_seconds);
        put_figure(event, "percent_wall", 100 * get_figure(event, "seconds") / wall_seconds);
    }
    sort_by_figure(list, "seconds", true);
    return list;
}
