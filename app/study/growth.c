// Which MPI calls of a user's program grow with scale.
#include "app/study/study.h"

#include <stdlib.h>

#include "instrument/base/json.h"
#include "instrument/record/source_views.h"

void growth_add_calls(json_t *row, const json_t *record)
{
    json_t *calls = member_object(row, "calls"),
           *stacks = view_stacks(get(record, "profile.sites"));
    double ranks = get_figure(record, "machine.ranks");
    FOR_EACH (call, get(record, "profile.calls")) {
        json_t *entry = member_object(calls, get_text(call, "call"));
        put_figure(entry, "seconds", get_figure(call, "seconds") / ranks);
        put_figure(entry, "wait_seconds", get_figure(call, "wait_seconds") / ranks);
    }
    FOR_EACH (stack, stacks) {
        json_t *entry = json_object_get(calls, get_text(stack, "call"));
        if (!get(entry, "where"))
            json_object_set(entry, "where", get(stack, "where"));
    }
    json_decref(stacks);
}

// Of the points that had cores enough, if that leaves any beside a baseline.
static const json_t *largest_point(const json_t *record)
{
    const json_t *largest = NULL;
    for (int any = 0; any < 2 && !largest; any++)
        FOR_EACH (row, get(record, "points"))
            if (get_figure(row, "ideal_speedup") > 1 &&
                (any || !json_is_true(get(row, "oversubscribed"))) &&
                !(get_figure(row, "cores") < get_figure(largest, "cores")))
                largest = row;
    return largest;
}

void growth_add(json_t *record)
{
    json_t *growth = member_array(record, "growth"), *call;
    const json_t *largest = largest_point(record), *baseline = NULL;
    const char *name;
    FOR_EACH (row, get(record, "points"))
        baseline = text_is(largest, "baseline", get_text(row, "name")) ? row : baseline;
    json_object_foreach (get(largest, "calls"), name, call) {
        double before =
            json_number_value(get(json_object_get(get(baseline, "calls"), name), "seconds"));
        if (!(get_figure(call, "seconds") > before))
            continue;
        json_t *entry = append_object(growth);
        put_text(entry, "call", name);
        json_object_update(entry, call);
        put_text(entry, "point", get_text(largest, "name"));
        put_text(entry, "baseline", get_text(baseline, "name"));
        put_figure(entry, "baseline_seconds", before);
        put_figure(entry, "added_seconds", get_figure(call, "seconds") - before);
    }
    sort_by_figure(growth, "added_seconds", true);
}
