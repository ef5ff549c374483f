#include "app/doctor/examination.h"

#include <stdlib.h>

#include "instrument/base/json.h"
#include "instrument/base/statistics.h"
#include "instrument/base/text.h"

static const double SLOW_SHARE_OF_MEDIAN = 0.8, AMPLE_SHARED_BYTES = 256e6;
enum { MOST_NAMED = 8 };

void add_finding(json_t *record, const char *level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_vformat(format, arguments);
    va_end(arguments);
    json_t *finding = append_object(member_array(record, "findings"));
    put_text(finding, "level", level);
    put_text(finding, "text", text);
    free(text);
}

static void find_slow_ranks(json_t *record)
{
    json_t *rates = json_array();
    char names[1024] = "";
    int slow = 0;
    FOR_EACH (rank, get(record, "ranks"))
        json_array_append(rates, get(rank, "kernel_gflops"));
    double median = quantile_of_array(rates, 0.5);
    json_decref(rates);
    FOR_EACH (rank, get(record, "ranks")) {
        if (!(get_figure(rank, "kernel_gflops") < SLOW_SHARE_OF_MEDIAN * median))
            continue;
        json_array_append_new(
            member_array(record, "slow_ranks"),
            json_pack("{si sO}", "rank", (int)rank_index, "host", get(rank, "host")));
        if (slow++ < MOST_NAMED)
            text_append(names, sizeof names, "%srank %zu on %s (%.3g)", slow > 1 ? ", " : "",
                        rank_index, get_text(rank, "host"), get_figure(rank, "kernel_gflops"));
    }
    if (slow > 0)
        add_finding(
            record, "warning",
            "%d slow, against a median of %.3g GFlop/s: %s%s; the slowest sets the pace, so look "
            "for other work or a low clock there, or exclude that host",
            slow, median, names, slow > MOST_NAMED ? ", ..." : "");
}

static void find_differences(json_t *record, const json_t *group, const char *hosts)
{
    const json_t *usual = get(json_array_get(get(record, "nodes"), 0), "facts");
    char keys[400] = "";
    const char *key;
    json_t *value;
    json_object_foreach (get(group, "facts"), key, value)
        if (!json_equal(value, json_object_get(usual, key)))
            text_append(keys, sizeof keys, "%s%s", keys[0] ? ", " : "", key);
    if (keys[0])
        add_finding(record, "warning",
                    "%s: unlike the other nodes in %s; exclude it, or have it set up alike", hosts,
                    keys);
}

static void find_node_faults(json_t *record, const json_t *group)
{
    const json_t *facts = get(group, "facts");
    int64_t others = get_count(group, "count") - 1;
    char *hosts = text_format("%s%s", text_of(json_array_get(get(group, "hosts"), 0)),
                              others > 0 ? label(" and %lld more", (long long)others).text : "");
    find_differences(record, group, hosts);
    if (text_is(facts, "blis_kernel", "generic"))
        add_finding(record, "warning",
                    "%s: BLIS's generic kernel is several times slower than a tuned one; unset "
                    "BLIS_ARCH_TYPE, or install a BLIS for this CPU",
                    hosts);
    if (get_figure(group, "shared_free_bytes") < AMPLE_SHARED_BYTES)
        add_finding(
            record, "warning",
            "%s: /dev/shm has only %s free, so large panels will go through MPI; enlarge it "
            "(in Docker, with --shm-size)",
            hosts, label_bytes(get_figure(group, "shared_free_bytes")).text);
    if (text_is(facts, "huge_pages", "never"))
        add_finding(record, "warning",
                    "%s: huge pages are off, which costs a few percent; ask for "
                    "transparent_hugepage=madvise",
                    hosts);
    if (get_text(facts, "counters_note")[0])
        add_finding(
            record, "note",
            "%s: CPI and the memory-bound share will be unavailable; for those, profile on a node "
            "with hardware counters",
            hosts);
    free(hosts);
}

void find_faults(json_t *record)
{
    FOR_EACH (group, get(record, "nodes"))
        find_node_faults(record, group);
    // Ranks that share cores are slow by turns, and that is reported as the overlap that it is.
    if (!json_is_true(get(record, "machine.oversubscribed")))
        find_slow_ranks(record);
}
