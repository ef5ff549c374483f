#include "instrument/profile/libraries.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "instrument/base/json.h"
#include "instrument/base/statistics.h"
#include "instrument/base/text.h"
#include "instrument/code/objects.h"
#include "instrument/code/symbols.h"
#include "instrument/region.h"

enum { PATHS = 1 << 12, MOST_PROBES = 64, MOST_ROWS = 400 };

typedef struct {
    uintptr_t entries[MOST_ENTRIES];
    double seconds, mpi_seconds, replaceable_seconds, saved_seconds;
} Path;

static Path paths[PATHS];
static double untraced_seconds;
static _Thread_local bool is_sampled;
static _Atomic Foresight current;

void libraries_adopt_thread(void)
{
    is_sampled = true;
}

bool libraries_samples_this_thread(void)
{
    return is_sampled;
}

void libraries_foresee(Foresight foresight)
{
    current = foresight;
}

Foresight libraries_foresight(void)
{
    return current;
}

// NULL when the table is full.
static Path *path_of(const Trail *trail)
{
    uint64_t home = 0;
    for (int i = 0; i < trail->entry_count; i++)
        home = key_mix(home, trail->entries[i]);
    for (uint64_t probe = 0; probe < MOST_PROBES; probe++) {
        Path *path = &paths[(home + probe) % PATHS];
        if (!path->entries[0])
            memcpy(path->entries, trail->entries, sizeof path->entries);
        if (memcmp(path->entries, trail->entries, sizeof path->entries) == 0)
            return path;
    }
    return NULL;
}

void libraries_add(const Trail *trail, double seconds, bool in_mpi, Foresight foresight)
{
    if (trail->complete && trail->entry_count == 0)
        return;
    Path *path = trail->complete ? path_of(trail) : NULL;
    if (!path) {
        untraced_seconds += seconds;
        return;
    }
    path->seconds += seconds;
    path->mpi_seconds += in_mpi ? seconds : 0;
    path->replaceable_seconds += foresight.is_taken * seconds;
    path->saved_seconds += foresight.is_taken * seconds * foresight.saving;
}

void libraries_describe(json_t *rank)
{
    json_t *calls = member_array(rank, "library_calls");
    put_figure(rank, "untraced_seconds", untraced_seconds);
    for (const Path *path = paths; path < paths + PATHS; path++) {
        json_t *call = path->entries[0] ? append_object(calls) : NULL;
        if (!call)
            continue;
        put_figure(call, "seconds", path->seconds);
        put_figure(call, "mpi_seconds", path->mpi_seconds);
        put_figure(call, "replaceable_seconds", path->replaceable_seconds);
        put_figure(call, "saved_seconds", path->saved_seconds);
        for (int i = 0; i < MOST_ENTRIES && path->entries[i]; i++)
            json_array_append_new(member_array(call, "entries"),
                                  json_integer((json_int_t)path->entries[i]));
    }
}

static const json_t *frame_of(const json_t *rank, const json_t *entry)
{
    return symbols_frame(get(rank, "objects"), (uint64_t)json_integer_value(entry));
}

static bool is_under_elpa(const json_t *rank, const json_t *call)
{
    FOR_EACH (entry, get(call, "entries"))
        if (strstr(file_name_of(get_text(frame_of(rank, entry), "object")), "libelpa"))
            return true;
    return false;
}

// Samples only estimate a part of a time that has been measured exactly, and must not exceed it.
static double scale_to_fit(const json_t *rank, const char *part, const char *whole)
{
    double sampled = tally_of(get(rank, "library_calls"), part).sum;
    return sampled > get_figure(rank, whole) ? get_figure(rank, whole) / sampled : 1;
}

void libraries_take(json_t *totals, const json_t *rank)
{
    double scale = scale_to_fit(rank, "seconds", "wall_seconds"),
           mpi_scale = fmin(scale, scale_to_fit(rank, "mpi_seconds", "mpi_seconds"));
    FOR_EACH (call, get(rank, "library_calls")) {
        const json_t *frame = frame_of(rank, json_array_get(get(call, "entries"), 0));
        const char *function = get_text(frame, "function");
        // Another tool's wrapper of an MPI call.
        if (strncasecmp(function, "MPI_", strlen("MPI_")) == 0)
            continue;
        char *key = text_format("%s %s", get_text(frame, "object"), function);
        json_t *total = member_object(totals, key);
        free(key);
        json_object_set(total, "object", get(frame, "object"));
        json_object_set(total, "function", get(frame, "function"));
        add_figure(total, "seconds", scale * get_figure(call, "seconds"));
        add_figure(total, "mpi_seconds", mpi_scale * get_figure(call, "mpi_seconds"));
        add_figure(total, "replaceable_seconds",
                   scale * fmax(0, get_figure(call, "replaceable_seconds")));
        add_figure(total, "saved_seconds", scale * fmax(0, get_figure(call, "saved_seconds")));
        add_figure(total, "elpa_seconds",
                   is_under_elpa(rank, call) * scale * get_figure(call, "seconds"));
    }
}

json_t *libraries_finish(json_t *totals)
{
    json_t *rows = members_of(totals);
    json_decref(totals);
    sort_by_figure(rows, "seconds", true);
    while (json_array_size(rows) > MOST_ROWS)
        json_array_remove(rows, json_array_size(rows) - 1);
    return rows;
}
