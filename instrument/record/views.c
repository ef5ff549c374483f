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

bool has_slow_links(const json_t *record)
{
    return json_array_size(get(record, "slow_nodes")) + json_array_size(get(record, "slow_links")) >
           0;
}

json_t *view_link_findings(const json_t *record)
{
    enum { MOST_NAMED = 32 };
    const json_t *test = get(record, "link_test");
    json_t *findings = json_array(), *slow_nodes = json_copy(get(record, "slow_nodes")),
           *slow_links = json_copy(get(record, "slow_links"));
    sort_by_figure(slow_nodes, "bytes_per_second", false);
    sort_by_figure(slow_links, "bytes_per_second", false);
    long long nodes = get_count(test, "nodes");
    Label usual =
        label("%.16s/s and %.16s", label_bytes(get_figure(test, "usual_bytes_per_second")).text,
              label_seconds(get_figure(test, "usual_latency_seconds")).text);
    FOR_EACH (node, slow_nodes)
        if (node_index < MOST_NAMED)
            append_text(findings, "slow node: %s (rank %lld) has %s/s, where links usually have %s",
                        get_text(node, "host"), (long long)get_count(node, "rank"),
                        label_bytes(get_figure(node, "bytes_per_second")).text, usual.text);
    FOR_EACH (link, slow_links)
        if (link_index < MOST_NAMED)
            append_text(findings,
                        "slow link: from %s (rank %lld) to %s (rank %lld) has %s/s and %s, where "
                        "links usually have %s",
                        get_text(link, "from_host"), (long long)get_count(link, "from_rank"),
                        get_text(link, "to_host"), (long long)get_count(link, "to_rank"),
                        label_bytes(get_figure(link, "bytes_per_second")).text,
                        label_seconds(get_figure(link, "latency_seconds")).text, usual.text);
    if (nodes < 2)
        append_text(findings, "links are unavailable, since all ranks are on one node");
    else if (!has_slow_links(record) && nodes == 2)
        append_text(findings, "the link has %s; two nodes give no other to compare it with",
                    usual.text);
    else if (!has_slow_links(record))
        append_text(findings, "the links between %s pairs of %lld nodes are alike, at about %s",
                    json_is_true(get(test, "sampled")) ? "a sample of the" : "all", nodes,
                    usual.text);
    json_decref(slow_nodes);
    json_decref(slow_links);
    return findings;
}

const char *record_operation(const json_t *record)
{
    const char *name = get_text(record, "config.matrix.operation");
    return name[0] ? name : "gemm";
}

const char *record_work(const json_t *record)
{
    return get(record, "config.matrix.operation") ? record_operation(record) : "multiply";
}

Label record_focus(const json_t *record)
{
    long long repetitions = get_count(record, "multiply.repetitions");
    if (!get_text(record, "profile.focus")[0])
        return label("%s", "");
    return repetitions > 1 ? label("%.8s, sum of %lld", record_work(record), repetitions)
                           : label("%.16s", record_work(record));
}

Label peak_text(const json_t *record)
{
    if (!json_is_number(get(record, "multiply.share_of_peak")))
        return label("unavailable, since threads share cores");
    return label("%.8s of the cores' %.10s GFlop/s",
                 label_percent(get_figure(record, "multiply.share_of_peak")).text,
                 label_number(get_figure(record, "multiply.peak_gflops"), 4).text);
}
