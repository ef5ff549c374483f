#include "instrument/html/sections.h"

#include <math.h>
#include <stdlib.h>

#include "instrument/base/memory.h"
#include "instrument/record/views.h"

enum { MOST_CELLS = 64 };

static void draw_links(FILE *out, const json_t *record)
{
    int nodes = (int)fmin(1 << 24, fmax(1, get_figure(record, "link_test.nodes")));
    int per_cell = (nodes + MOST_CELLS - 1) / MOST_CELLS, size = (nodes + per_cell - 1) / per_cell;
    double *rates = allocate((size_t)size * (size_t)size, sizeof *rates);
    FOR_EACH (link, get(record, "links")) {
        double from = get_figure(link, "from"), to = get_figure(link, "to");
        if (!(from >= 0 && from < nodes && to >= 0 && to < nodes))
            continue;
        double *cell = &rates[(int)from / per_cell * size + (int)to / per_cell];
        *cell = fmin(*cell > 0 ? *cell : INFINITY, get_figure(link, "bytes_per_second"));
    }
    matrix_draw(out, "Rate between nodes", &(Matrix){size, per_cell, nodes, rates, "node", true});
    free(rates);
}

static void write_links(FILE *out, const json_t *record)
{
    static const Field COLUMNS[] = {{"From", "from_host", AS_TEXT},
                                    {"Its node", "from", AS_WHOLE},
                                    {"To", "to_host", AS_TEXT},
                                    {"Its node", "to", AS_WHOLE},
                                    {"Bytes a second", "bytes_per_second", AS_BYTES},
                                    {"Latency", "latency_seconds", AS_SECONDS},
                                    {"Slow", "slow", AS_TEXT}};
    json_t *findings = view_link_findings(record), *links = json_copy(get(record, "links"));
    FOR_EACH (finding, findings)
        html_element(out,
                     has_slow_links(record) ? "p class=\"verdict bad\"" : "p class=\"verdict\"",
                     "Links: %s.", text_of(finding));
    sort_by_figure(links, "bytes_per_second", false);
    if (json_array_size(links) > 0) {
        section_open(out, "Links");
        draw_links(out, record);
        html_table(out, "Slowest first", links, COLUMNS, COUNT_OF(COLUMNS), 400);
        section_close(out);
    }
    json_decref(findings);
    json_decref(links);
}

static void draw_operation(FILE *out, const json_t *record, const char *name)
{
    Label time_title = label("%s time", name), rate_title = label("%s bandwidth", name);
    const char *reason = "no message size above 0 was timed";
    Chart time = {CHART_LINES, time_title.text,        "message size",      "slowest rank (us)",
                  reason,      .x_scale = SCALE_BYTES, .y_scale = SCALE_LOG};
    Chart rate = {CHART_LINES, rate_title.text,        "message size",      "MB/s",
                  reason,      .x_scale = SCALE_BYTES, .y_scale = SCALE_LOG};
    Chart barrier = {CHART_COLUMNS, time_title.text, "ranks", "slowest rank (us)",
                     .empty_reason = "it was not timed"};
    FOR_EACH (table, get(record, "benchmarks")) {
        Label ranks = label("%s%lld ranks",
                            get_count(table, "groups") > 1
                                ? label("%.0f x ", get_figure(table, "groups")).text
                                : "",
                            (long long)get_count(table, "ranks"));
        FOR_EACH (row, text_is(table, "name", name) ? get(table, "rows") : NULL) {
            double microseconds = 1e6 * get_figure(row, "max_seconds");
            if (json_is_null(get(row, "bytes")))
                chart_add(&barrier, chart_series(&barrier, ""),
                          chart_category(&barrier, ranks.text), microseconds);
            chart_add(&time, chart_series(&time, ranks.text), get_figure(row, "bytes"),
                      microseconds);
            chart_add(&rate, chart_series(&rate, ranks.text), get_figure(row, "bytes"),
                      get_figure(row, "megabytes_per_second"));
        }
    }
    section_open(out, name);
    if (barrier.datum_count > 0) {
        chart_draw(out, &barrier);
        chart_discard(&time);
        chart_discard(&rate);
    } else {
        chart_draw(out, &time);
        chart_draw(out, &rate);
    }
    section_close(out);
}

void html_bench(FILE *out, const json_t *record)
{
    static const Field FIELDS[] = {
        {"Ranks", "machine.ranks", AS_WHOLE},
        {"Latency in a node", "fit.within_node.latency_seconds", AS_SECONDS},
        {"Bytes/s in a node", "fit.within_node.bytes_per_second", AS_BYTES},
        {"Latency between nodes", "fit.between_nodes.latency_seconds", AS_SECONDS},
        {"Bytes/s between nodes", "fit.between_nodes.bytes_per_second", AS_BYTES},
        {"Overlap, with polling", "overlap.with_polling", AS_SHARE}};
    json_t *drawn = json_object();
    if (get(record, "link_test"))
        write_links(out, record);
    if (json_array_size(get(record, "benchmarks")) > 0)
        html_headlines(out, record, FIELDS, COUNT_OF(FIELDS));
    if (get_count(record, "machine.nodes") == 1)
        html_element(out, "p class=\"note\"",
                     "All ranks were on one node, so nothing was measured between nodes.");
    FOR_EACH (table, get(record, "benchmarks")) {
        const char *name = get_text(table, "name");
        if (!json_object_get(drawn, name))
            draw_operation(out, record, name);
        put_flag(drawn, name, true);
    }
    json_decref(drawn);
}
