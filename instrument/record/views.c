#include "instrument/record/views.h"

#include <math.h>

#include "instrument/base/json.h"
#include "instrument/record/shares.h"

static json_t *list_groups(json_t *groups)
{
    json_t *list = members_of(groups);
    json_decref(groups);
    return list;
}

json_t *view_regions(const json_t *record)
{
    json_t *groups = json_object(), *ranks = get(record, "profile.ranks");
    double weight = 1.0 / (double)json_array_size(ranks);
    FOR_EACH (rank, ranks)
        FOR_EACH (region, get(rank, "regions")) {
            json_t *group = member_object(groups, get_text(region, "name"));
            json_object_set(group, "name", get(region, "name"));
            add_figure(group, "seconds", weight * get_figure(region, "seconds"));
            for (const TimeShare *kind = TIME_SHARES; kind < TIME_SHARES + SHARES; kind++)
                add_figure(group, kind->field, weight * get_figure(region, kind->field));
        }
    return list_groups(groups);
}

json_t *view_sizes(const json_t *record, const char *call)
{
    json_t *groups = json_object();
    double calls = 0, seconds = 0;
    FOR_EACH (event, get(record, "profile.events")) {
        double bytes = get_figure(event, "bytes");
        calls += get_figure(event, "calls");
        seconds += get_figure(event, "seconds");
        if (isnan(bytes) || (call && !text_is(event, "call", call)))
            continue;
        json_t *group = member_object(groups, label("%.17g", bytes).text);
        put_figure(group, "bytes", bytes);
        add_figure(group, "calls", get_figure(event, "calls"));
        add_figure(group, "seconds", get_figure(event, "seconds"));
    }
    json_t *sizes = list_groups(groups);
    FOR_EACH (size, sizes) {
        put_figure(size, "calls_share", get_figure(size, "calls") / calls);
        put_figure(size, "seconds_share", get_figure(size, "seconds") / seconds);
    }
    sort_by_figure(sizes, "bytes", false);
    return sizes;
}

json_t *view_calls(const json_t *record)
{
    json_t *groups = json_object();
    FOR_EACH (event, get(record, "profile.events")) {
        json_t *group = member_object(groups, get_text(event, "call"));
        json_object_set(group, "call", get(event, "call"));
        add_figure(group, "seconds", get_figure(event, "seconds"));
    }
    json_t *calls = list_groups(groups);
    sort_by_figure(calls, "seconds", true);
    return calls;
}

Label counter_extreme(const json_t *counter, const char *which)
{
    Label value = label_number(get_figure(counter, which), 5);
    if (isnan(get_figure(counter, which)))
        return value;
    return label("%s (%lld)", value.text,
                 (long long)get_count(counter, label("%s_rank", which).text));
}

bool is_long_run(const json_t *record)
{
    const json_t *periods = get(record, "multiply.over_time");
    size_t count = json_array_size(periods);
    return count > 1 && (json_is_number(get(record, "config.run.seconds")) ||
                         get_figure(json_array_get(periods, count - 1), "end_seconds") >= 10);
}
