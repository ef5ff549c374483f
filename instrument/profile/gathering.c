#include "instrument/profile/gathering.h"

#include <math.h>

#include "instrument/base/json.h"
#include "instrument/base/statistics.h"
#include "instrument/base/text.h"
#include "instrument/profile/events.h"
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
    "call stacks past 4096 on a rank have no callers, and those past 6144 no site",
    "samples past about 16000 addresses on a rank belong to no function",
    "MPI would not describe a datatype or communicator, so some sizes and peers are missing",
};

Gathering gathering_begin(void)
{
    return (Gathering){json_array(),
                       json_object(),
                       json_object(),
                       json_object(),
                       json_object(),
                       places_begin(),
                       0};
}

static json_t *add_use(json_t *totals, const char *key, const json_t *use)
{
    json_t *total = member_object(totals, key);
    add_count(total, "calls", get_count(use, "calls"));
    add_count(total, "bytes", get_count(use, "bytes"));
    add_figure(total, "seconds", get_figure(use, "seconds"));
    return total;
}

void gathering_take(Gathering *gathering, json_t *rank)
{
    static const char *const SUMMED[] = {
        "events",  "traffic", "sites",   "system_sites",   "io",
        "dropped", "objects", "samples", "sample_callers", "library_calls"};
    events_merge(gathering->events, get(rank, "events"));
    traffic_merge(gathering->pairs, get(rank, "traffic"));
    FOR_EACH (site, get(rank, "sites")) {
        json_t *total = add_use(gathering->calls, get_text(site, "call"), site);
        json_object_set(total, "call", get(site, "call"));
        add_figure(total, "wait_seconds", get_figure(site, "wait_seconds"));
    }
    FOR_EACH (use, get(rank, "io")) {
        Label key = label("%.20s %.20s", get_text(use, "interface"), get_text(use, "operation"));
        json_object_update_missing(add_use(gathering->files, key.text, use), use);
    }
    places_take(&gathering->places, rank);
    gathering->dropped |= get_count(rank, "dropped");
    for (int i = 0; i < COUNT_OF(SUMMED); i++)
        json_object_del(rank, SUMMED[i]);
    json_array_append_new(gathering->ranks, rank);
}

static json_t *finish_calls(const Gathering *gathering, double wall_seconds)
{
    json_t *calls = members_of(gathering->calls);
    FOR_EACH (call, calls) {
        Tally tally = {.min = NAN, .max = NAN};
        FOR_EACH (rank, gathering->ranks)
            if (get(rank, "calls"))
                tally_add(
                    &tally,
                    json_number_value(json_object_get(get(rank, "calls"), get_text(call, "call"))),
                    (int)rank_index);
        put_figure(call, "percent_wall", 100 * get_figure(call, "seconds") / wall_seconds);
        put_figure(call, "min_rank_seconds", tally.min);
        put_figure(call, "max_rank_seconds", tally.max);
        put_count(call, "max_rank", tally.max_rank);
    }
    sort_by_figure(calls, "seconds", true);
    return calls;
}

static json_t *finish_files(json_t *totals)
{
    json_t *files = members_of(totals);
    FOR_EACH (use, files)
        put_figure(use, "bytes_per_second",
                   get_count(use, "bytes") > 0
                       ? get_figure(use, "bytes") / get_figure(use, "seconds")
                       : NAN);
    sort_by_figure(files, "seconds", true);
    return files;
}

void gathering_finish(Gathering *gathering, json_t *record, const char *focus)
{
    json_t *profile = member_object(record, "profile");
    Tally walls = tally_of(gathering->ranks, "wall_seconds");
    put(profile, "ranks", gathering->ranks);
    put(profile, "events", events_finish(gathering->events, walls.count * walls.max));
    put(profile, "calls", finish_calls(gathering, walls.count * walls.max));
    put(profile, "traffic", traffic_finish(gathering->pairs));
    put(profile, "io", finish_files(gathering->files));
    places_finish(&gathering->places, profile);
    put_text(profile, "focus", focus);
    json_t *dropped = member_array(profile, "dropped");
    for (int bit = 0; bit < COUNT_OF(DROPPED_NOTES); bit++)
        if (gathering->dropped >> bit & 1) {
            append_text(dropped, "%s", DROPPED_NOTES[bit]);
            append_text(member_array(record, "warnings"), "the profile dropped detail: %s",
                        DROPPED_NOTES[bit]);
        }
    json_decref(gathering->events);
    json_decref(gathering->pairs);
    json_decref(gathering->calls);
    json_decref(gathering->files);
}
