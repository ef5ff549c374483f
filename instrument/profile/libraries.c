#include "instrument/profile/libraries.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "instrument/base/json.h"
#include "instrument/base/text.h"
#include "instrument/code/objects.h"
#include "instrument/code/symbols.h"
#include "instrument/record/replaced.h"
#include "instrument/region.h"

enum { PATHS = 1 << 12, MOST_PROBES = 64, MOST_ROWS = 400 };

typedef struct {
    uintptr_t entries[MOST_ENTRIES];
    double seconds, mpi_seconds;
} Path;

static Path paths[PATHS];
static double untraced_seconds;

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

void libraries_add(const Trail *trail, double seconds, bool in_mpi)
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
        for (int i = 0; i < MOST_ENTRIES && path->entries[i]; i++)
            json_array_append_new(member_array(call, "entries"),
                                  json_integer((json_int_t)path->entries[i]));
    }
}

static const json_t *frame_of(const json_t *rank, const json_t *entry)
{
    return symbols_frame(get(rank, "objects"), (uint64_t)json_integer_value(entry));
}

// Another library, such as ELPA, may be the one that calls ScaLAPACK.
static bool would_be_replaced(const json_t *rank, const json_t *call)
{
    FOR_EACH (entry, get(call, "entries"))
        if (drop_in_replaces(get_text(frame_of(rank, entry), "function")))
            return true;
    return false;
}

static bool has_drop_in(const json_t *rank)
{
    FOR_EACH (object, get(rank, "objects"))
        if (object_is_drop_in(get_text(object, "path")))
            return true;
    return false;
}

void libraries_take(json_t *totals, const json_t *rank)
{
    bool accelerated = has_drop_in(rank);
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
        add_figure(total, "seconds", get_figure(call, "seconds"));
        add_figure(total, "mpi_seconds", get_figure(call, "mpi_seconds"));
        add_figure(total, "replaceable_seconds",
                   !accelerated && would_be_replaced(rank, call) ? get_figure(call, "seconds") : 0);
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
