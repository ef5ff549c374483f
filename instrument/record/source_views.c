#include "instrument/record/source_views.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "instrument/base/json.h"
#include "instrument/base/statistics.h"
#include "instrument/base/text.h"
#include "instrument/code/objects.h"

enum { LINE_SIZE = 1024, LONGEST_NAME = 72, CALLERS_SHOWN = 3 };

static void append_frame(char *text, const json_t *frame)
{
    const char *function = get_text(frame, "function"), *object = get_text(frame, "object");
    text_append(text, LINE_SIZE, "%.*s%s", LONGEST_NAME, function,
                json_string_length(get(frame, "function")) > LONGEST_NAME ? "..." : "");
    if (get_text(frame, "file")[0])
        text_append(text, LINE_SIZE, " (%s:%lld)", file_name_of(get_text(frame, "file")),
                    (long long)get_count(frame, "line"));
    else if (function[0])
        text_append(text, LINE_SIZE, " (%s)", file_name_of(object));
    else
        text_append(text, LINE_SIZE, "%s%s%s", object[0] ? file_name_of(object) : "unknown code",
                    get(frame, "offset") ? "+" : "", get_text(frame, "offset"));
}

static void append_stack(char *text, const json_t *frame, const json_t *callers)
{
    append_frame(text, frame);
    FOR_EACH (caller, callers)
        if (caller_index < CALLERS_SHOWN) {
            text_append(text, LINE_SIZE, " < ");
            append_frame(text, caller);
        }
}

static void append_place(char *text, const json_t *place)
{
    if (get(place, "call"))
        text_append(text, LINE_SIZE, "%s%s", get_text(place, "call"),
                    json_is_string(get(place, "object")) ? ", called from " : "");
    if (!get(place, "call") || json_is_string(get(place, "object")))
        append_stack(text, place, get(place, "stack"));
    if (get(place, "called_from")) {
        text_append(text, LINE_SIZE, ", called from ");
        append_frame(text, get(place, "called_from"));
    }
}

char *place_text(const json_t *place)
{
    char text[LINE_SIZE] = "";
    append_place(text, place);
    return text_format("%s", text);
}

static const char *const FIGURES[] = {"calls", "bytes", "seconds", "wait_seconds"};

// Stacks that differ only beyond the callers that are shown make one row.
static void add_stack(json_t *rows, json_t *site, const json_t *figures)
{
    char where[LINE_SIZE] = "";
    append_stack(where, site, get(figures, "stack"));
    json_t *text = text_json(where);
    char *key = text_format("%s %s", get_text(site, "call"), text_of(text));
    json_t *row = member_object(rows, key);
    free(key);
    for (int i = 0; i < COUNT_OF(FIGURES); i++)
        add_figure(row, FIGURES[i], get_figure(figures, FIGURES[i]));
    json_object_set(row, "call", get(site, "call"));
    put(row, "where", text);
}

json_t *view_stacks(const json_t *sites)
{
    json_t *merged = json_object();
    FOR_EACH (site, sites) {
        json_t *rest = json_object();
        for (int i = 0; i < COUNT_OF(FIGURES); i++)
            put_figure(rest, FIGURES[i],
                       get_figure(site, FIGURES[i]) -
                           tally_of(get(site, "callers"), FIGURES[i]).sum);
        FOR_EACH (callers, get(site, "callers"))
            add_stack(merged, site, callers);
        if (get_figure(rest, "calls") > 0)
            add_stack(merged, site, rest);
        json_decref(rest);
    }
    json_t *rows = members_of(merged);
    json_decref(merged);
    sort_by_figure(rows, "seconds", true);
    return rows;
}

json_t *view_functions(const json_t *record)
{
    const json_t *functions = get(record, "profile.functions");
    json_t *rows = json_array();
    double total = tally_of(functions, "seconds").sum;
    FOR_EACH (function, functions) {
        char where[LINE_SIZE] = "";
        json_t *row = append_object(rows);
        append_place(where, function);
        json_object_update(row, function);
        put_text(row, "where", where);
        put_figure(row, "share", get_figure(function, "seconds") / total);
    }
    return rows;
}

// As "rank 3" or "ranks 0-2, 5".
static void append_ranks(char *text, const json_t *ranks)
{
    size_t count = json_array_size(ranks);
    text_append(text, LINE_SIZE, count == 1 ? "rank " : "ranks ");
    for (size_t first = 0, last = 0; first < count; first = ++last) {
        double rank = figure_of(json_array_get(ranks, first));
        while (figure_of(json_array_get(ranks, last + 1)) == rank + (double)(last + 1 - first))
            last++;
        text_append(text, LINE_SIZE, "%s%.0f%s", first ? ", " : "", rank,
                    last > first ? label("-%.0f", rank + (double)(last - first)).text : "");
    }
}

static void append_waiting(char *text, const json_t *state)
{
    const json_t *awaited = get(state, "waits_for"), *needs = get(state, "needs");
    const json_t *only = json_array_size(needs) == 1 ? json_array_get(needs, 0) : NULL;
    if (json_array_size(awaited) > 0) {
        text_append(text, LINE_SIZE, "; waits for ");
        append_ranks(text, awaited);
    } else if (json_is_true(get(state, "waits_for_anyone"))) {
        text_append(text, LINE_SIZE, "; waits for any rank");
    } else if (json_is_number(get(only, "peer"))) {
        text_append(text, LINE_SIZE, "; with rank %.0f", get_figure(only, "peer"));
    }
    if (json_is_number(get(only, "tag")))
        text_append(text, LINE_SIZE, ", tag %.0f", get_figure(only, "tag"));
}

static void append_doing(char *text, const json_t *state)
{
    bool in_mpi = json_is_true(get(state, "in_mpi")), crashed = json_is_true(get(state, "crashed"));
    if (!state) {
        text_append(text, LINE_SIZE, "saved nothing");
        return;
    }
    if (!in_mpi || crashed) {
        text_append(text, LINE_SIZE, crashed ? "crashed" : "outside MPI");
        if (json_is_object(get(state, "running"))) {
            text_append(text, LINE_SIZE, " in ");
            append_place(text, get(state, "running"));
        }
    }
    if (!get(state, "call"))
        return;
    text_append(text, LINE_SIZE, !in_mpi ? "; its last call was " : crashed ? "; in " : "in ");
    append_place(text, state);
    append_waiting(text, state);
}

json_t *view_states(const json_t *record)
{
    json_t *groups = json_object();
    FOR_EACH (rank, get(record, "profile.ranks")) {
        char doing[LINE_SIZE] = "";
        append_doing(doing, get(rank, "state"));
        json_t *text = text_json(doing), *group = member_object(groups, text_of(text));
        put(group, "doing", text);
        put_figure(group, "seconds",
                   fmax(get_figure(group, "seconds"), get_figure(rank, "state.seconds")));
        json_array_append(member_array(group, "members"), get(rank, "rank"));
    }
    json_t *rows = members_of(groups);
    FOR_EACH (row, rows) {
        char ranks[LINE_SIZE] = "";
        append_ranks(ranks, get(row, "members"));
        put_text(row, "ranks", ranks);
    }
    json_decref(groups);
    return rows;
}

const char *lines_note(const json_t *record)
{
    const char *program = text_of(json_array_get(get(record, "command"), 0));
    FOR_EACH (site, get(record, "profile.sites")) {
        const char *object = get_text(site, "object");
        if (!get_text(site, "file")[0] && object[0] && !strstr(file_name_of(object), ".so") &&
            program[0] && !strstr(file_name_of(object), "python"))
            return "Sites in the program have no file and line. Compile it with -g to get them, "
                   "which does not slow it.";
    }
    return NULL;
}
