#include "instrument/profile/places.h"

#include <math.h>
#include <stdlib.h>

#include "instrument/base/json.h"
#include "instrument/base/memory.h"
#include "instrument/base/text.h"
#include "instrument/code/callers.h"
#include "instrument/code/symbols.h"
#include "instrument/profile/libraries.h"

enum { MOST_FRAMES = 7, STACKS_OF_A_RANK = 256, STACKS_OF_A_SITE = 16, WORK_OF_A_RANK = 12 };
enum { MOST_SITES = 2000, MOST_FUNCTIONS = 400 };

Places places_begin(void)
{
    return (Places){json_object(), json_object(), json_object(), json_array(),
                    json_object(), false,         false};
}

// The member for `identity`, which starts as a copy of it. It takes `identity` over.
static json_t *entry_for(json_t *entries, json_t *identity)
{
    char *key = json_dumps(identity, JSON_COMPACT);
    if (!key)
        out_of_memory();
    json_t *entry = member_object(entries, key);
    json_object_update_missing(entry, identity);
    json_decref(identity);
    free(key);
    return entry;
}

static json_t *identity_of_work(const json_t *frame, json_t *call)
{
    return json_pack("{sO* sO sO}", "call", call, "function", get(frame, "function"), "object",
                     get(frame, "object"));
}

static void add_work(Places *places, json_t *own, json_t *frame, json_t *call,
                     const double times[3])
{
    json_t *work = entry_for(places->work, identity_of_work(frame, call));
    json_t *mine = entry_for(own, identity_of_work(frame, call));
    add_figure(work, "seconds", times[0]);
    add_figure(work, "serial_seconds", times[1]);
    add_figure(mine, "seconds", times[0]);
    add_figure(mine, "late_seconds", times[2]);
    json_object_set(mine, "work", work);
    if (json_is_number(get(frame, "line")))
        add_figure(entry_for(member_object(work, "lines"), json_copy(frame)), "seconds", times[0]);
}

static void add_times(json_t *total, const json_t *site)
{
    add_count(total, "calls", get_count(site, "calls"));
    add_count(total, "bytes", get_count(site, "bytes"));
    add_figure(total, "seconds", get_figure(site, "seconds"));
    if (get(site, "wait_seconds"))
        add_figure(total, "wait_seconds", get_figure(site, "wait_seconds"));
}

// Returns the site's own frame.
static json_t *add_site(json_t *sites, const json_t *objects, const json_t *site, bool with_callers)
{
    json_t *frames = callers_of(objects, get_text(site, "call"), get_text(site, "addresses"),
                                with_callers ? MOST_FRAMES : 1);
    json_t *frame = json_array_get(frames, 0), *identity = json_object();
    put_text(identity, "call", get_text(site, "call"));
    json_object_update(identity, frame);
    json_t *total = entry_for(sites, identity), *stacks = member_object(total, "callers");
    add_times(total, site);
    json_array_remove(frames, 0);
    if (json_array_size(frames) > 0)
        add_times(entry_for(stacks, json_pack("{sO}", "stack", frames)), site);
    json_decref(frames);
    return frame;
}

static json_t *frame_at(const json_t *objects, const json_t *list, size_t position)
{
    return symbols_frame(objects, (uint64_t)json_integer_value(json_array_get(list, position)));
}

static json_t *calling_frame(const json_t *objects, const json_t *pair)
{
    uint64_t address = (uint64_t)json_integer_value(json_array_get(pair, 1));
    return json_array_get(symbols_inlined_frames(objects, address), 0);
}

static void take_samples(Places *places, const json_t *rank, json_t *own)
{
    const json_t *objects = get(rank, "objects");
    FOR_EACH (sample, get(rank, "samples")) {
        double times[3];
        for (size_t i = 0; i < 3; i++)
            times[i] = json_number_value(json_array_get(sample, i + 1));
        add_work(places, own, frame_at(objects, sample, 0), NULL, times);
    }
    FOR_EACH (pair, get(rank, "sample_callers")) {
        json_t *work = entry_for(places->work, identity_of_work(frame_at(objects, pair, 0), NULL));
        add_count(
            entry_for(member_object(work, "callers"), json_copy(calling_frame(objects, pair))),
            "samples", json_integer_value(json_array_get(pair, 2)));
    }
}

static void name_call(const json_t *objects, json_t *call)
{
    if (!get(call, "addresses"))
        return;
    json_t *frames =
        callers_of(objects, get_text(call, "call"), get_text(call, "addresses"), MOST_FRAMES);
    json_object_del(call, "addresses");
    json_object_update(call, json_array_get(frames, 0));
    json_array_remove(frames, 0);
    put(call, "stack", frames);
}

static void name_state(const json_t *objects, json_t *state)
{
    json_t *running = get(state, "running");
    name_call(objects, state);
    name_call(objects, running);
    if (!json_is_array(running))
        return;
    json_t *frame = json_copy(frame_at(objects, running, 0));
    if (json_integer_value(json_array_get(running, 1)) != 0)
        json_object_set(frame, "called_from", calling_frame(objects, running));
    put(state, "running", frame);
}

// It takes `entries` over.
static json_t *longest_of(json_t *entries, size_t most)
{
    json_t *list = members_of(entries);
    json_decref(entries);
    sort_by_figure(list, "seconds", true);
    while (json_array_size(list) > most)
        json_array_remove(list, json_array_size(list) - 1);
    return list;
}

void places_take(Places *places, json_t *rank)
{
    const json_t *objects = get(rank, "objects");
    json_t *own = json_object(), *kept = append_object(places->work_by_rank);
    places->located |= objects != NULL;
    places->sampled |= get(rank, "samples") != NULL;
    FOR_EACH (site, objects ? get(rank, "sites") : NULL)
        add_site(places->sites, objects, site, site_index < STACKS_OF_A_RANK);
    FOR_EACH (site, get(rank, "system_sites"))
        add_work(places, own,
                 add_site(places->system_sites, objects, site, site_index < STACKS_OF_A_RANK),
                 get(site, "call"),
                 (double[]){get_figure(site, "seconds"), 0, get_figure(site, "late_seconds")});
    take_samples(places, rank, own);
    libraries_take(places->libraries, rank);
    name_state(objects, get(rank, "state"));
    json_object_set(kept, "late", largest_member(own, "late_seconds"));
    put(kept, "longest", longest_of(own, WORK_OF_A_RANK));
}

static json_t *finish_sites(json_t *entries)
{
    json_t *sites = longest_of(entries, MOST_SITES);
    FOR_EACH (site, sites)
        put(site, "callers", longest_of(json_incref(get(site, "callers")), STACKS_OF_A_SITE));
    return sites;
}

// Of a function's lines and callers, the most sampled stay.
static void finish_work(json_t *work)
{
    const json_t *line = largest_member(get(work, "lines"), "seconds");
    put(work, "file", json_incref(get(line, "file")));
    put(work, "line", json_incref(get(line, "line")));
    json_object_set(work, "called_from", largest_member(get(work, "callers"), "samples"));
    json_object_del(work, "lines");
    json_object_del(work, "callers");
}

static void put_work(json_t *rank, const char *key, const json_t *mine, double seconds)
{
    json_t *place = seconds > 0 ? json_copy(get(mine, "work")) : NULL;
    put_figure(place, "seconds", seconds);
    json_object_del(place, "serial_seconds");
    put(rank, key, place);
}

static void explain_rank(json_t *rank, const json_t *kept, double others)
{
    const json_t *most_extra = NULL;
    double most = 0;
    FOR_EACH (mine, get(kept, "longest")) {
        double seconds = get_figure(mine, "seconds");
        double extra = seconds - (get_figure(mine, "work.seconds") - seconds) / others;
        most_extra = extra > most ? mine : most_extra;
        most = fmax(most, extra);
    }
    put_work(rank, "late_in", get(kept, "late"), get_figure(kept, "late.late_seconds"));
    put_work(rank, "extra_in", most_extra, most);
}

void places_finish(Places *places, json_t *profile)
{
    json_t *sites = finish_sites(places->sites), *system_sites = finish_sites(places->system_sites);
    json_t *all_work = longest_of(places->work, SIZE_MAX), *functions = json_array();
    json_t *libraries = libraries_finish(places->libraries);
    FOR_EACH (work, all_work) {
        finish_work(work);
        if (!get(work, "call") && get(work, "seconds") &&
            json_array_size(functions) < MOST_FUNCTIONS)
            json_array_append(functions, work);
    }
    FOR_EACH (rank, places->located ? get(profile, "ranks") : NULL)
        explain_rank(rank, json_array_get(places->work_by_rank, rank_index),
                     (double)json_array_size(places->work_by_rank) - 1);
    json_object_set(profile, "sites", places->located ? sites : json_null());
    json_object_set(profile, "system_sites", places->located ? system_sites : json_null());
    json_object_set(profile, "functions", places->sampled ? functions : json_null());
    json_object_set(profile, "libraries", places->sampled ? libraries : json_null());
    json_decref(libraries);
    json_decref(sites);
    json_decref(system_sites);
    json_decref(functions);
    json_decref(all_work);
    json_decref(places->work_by_rank);
    symbols_release();
}
