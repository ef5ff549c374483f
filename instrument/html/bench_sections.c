#include "instrument/html/sections.h"

#include <math.h>
#include <stdlib.h>

#include "instrument/base/memory.h"
#include "instrument/record/views.h"
#include "instrument/text/bench_text.h"

static void write_outcome(FILE *out, const json_t *record)
{
    if (json_is_true(get(record, "complete")))
        html_element(out, "p", "%s", bench_outcome(record));
    else
        html_element(out, "p class=\"verdict bad\"",
                     "The benchmark ended early. The page has only the rows that were finished.");
    json_t *findings = get(record, "link_test") ? view_link_findings(record) : NULL;
    FOR_EACH (finding, findings)
        html_element(out,
                     has_slow_links(record) ? "p class=\"verdict bad\"" : "p class=\"verdict\"",
                     "Links: %s.", text_of(finding));
    json_decref(findings);
}

// Both figures are rows of the tables, so a chart below shows each.
static void write_headlines(FILE *out, const json_t *record)
{
    BenchHeadline headline = bench_headline(record);
    headlines_open(out);
    html_headline(out, "Ranks", label_fixed(get_figure(record, "machine.ranks"), 0).text);
    html_headline(out, "Nodes", label_fixed(get_figure(record, "machine.nodes"), 0).text);
    if (headline.name) {
        html_headline(out,
                      label("%.20s time, at %.12s", headline.name,
                            label_message(get_figure(headline.shortest, "bytes")).text)
                          .text,
                      label_seconds(get_figure(headline.shortest, "max_seconds")).text);
        html_headline(out,
                      label("%.20s peak, at %.12s", headline.name,
                            label_message(get_figure(headline.peak, "bytes")).text)
                          .text,
                      label_rate(1e6 * get_figure(headline.peak, "megabytes_per_second")).text);
    }
    headlines_close(out);
}

static void write_links(FILE *out, const json_t *record)
{
    static const Field COLUMNS[] = {{"From", "from_host", AS_TEXT},
                                    {"Its node", "from", AS_WHOLE},
                                    {"To", "to_host", AS_TEXT},
                                    {"Its node", "to", AS_WHOLE},
                                    {"Rate", "bytes_per_second", AS_RATE},
                                    {"Latency", "latency_seconds", AS_SECONDS},
                                    {"Slow", "slow", AS_TEXT}};
    json_t *links = json_copy(get(record, "links"));
    sort_by_figure(links, "bytes_per_second", false);
    if (json_array_size(links) > 0) {
        section_open(out, "Links");
        matrix_draw(out, "Rate between nodes",
                    &(Matrix){links, "bytes_per_second", get_figure(record, "link_test.nodes"),
                              "node", true});
        html_table(out, "Slowest first", links, COLUMNS, COUNT_OF(COLUMNS), 400);
        section_close(out);
    }
    json_decref(links);
}

static Label ranks_of(const json_t *table)
{
    long long groups = get_count(table, "groups"), ranks = get_count(table, "ranks");
    return label("%.24s%lld rank%s", groups > 1 ? label("%lld x ", groups).text : "", ranks,
                 ranks == 1 ? "" : "s");
}

// Every column of the printed tables, of which the charts have two.
static void write_rows(FILE *out, const json_t *record, const char *name)
{
    static const Field COLUMNS[] = {{"Ranks", "ranks", AS_TEXT},
                                    {"Bytes", "bytes", AS_WHOLE},
                                    {"Repetitions", "repetitions", AS_WHOLE},
                                    {"t_min", "min_seconds", AS_SECONDS},
                                    {"t_max", "max_seconds", AS_SECONDS},
                                    {"t_avg", "mean_seconds", AS_SECONDS},
                                    {"MB/s", "megabytes_per_second", AS_FIXED},
                                    {"Messages/s", "messages_per_second", AS_WHOLE}};
    json_t *rows = json_array();
    FOR_EACH (table, get(record, "benchmarks"))
        FOR_EACH (row, text_is(table, "name", name) ? get(table, "rows") : NULL) {
            json_t *copy = append_object(rows);
            json_object_update(copy, row);
            put_cell(copy, "ranks", ranks_of(table).text, get_figure(table, "ranks"));
        }
    if (json_array_size(rows) > 0) {
        bool counts_messages = get(json_array_get(rows, 0), "messages_per_second") != NULL;
        fputs("<details class=\"card wide\"><summary>All rows and columns</summary>", out);
        html_rows(out, rows, COLUMNS, COUNT_OF(COLUMNS) - !counts_messages, SIZE_MAX);
        fputs("</details>\n", out);
    }
    json_decref(rows);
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
        Label ranks = ranks_of(table);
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
    write_rows(out, record, name);
    section_close(out);
}

static void write_overlap(FILE *out, const json_t *overlap)
{
    section_open(out, "Overlap");
    html_element(
        out, "p class=\"wide\"",
        "Of a nonblocking allgather of %.0f bytes, %s hides behind work, or %s with polling.",
        get_figure(overlap, "bytes"), label_percent(get_figure(overlap, "without_polling")).text,
        label_percent(get_figure(overlap, "with_polling")).text);
    section_close(out);
}

static void write_fit(FILE *out, const json_t *fit)
{
    static const char *const PAIRS[][2] = {{"Within a node", "within_node"},
                                           {"Between nodes", "between_nodes"}};
    static const Field COLUMNS[] = {
        {"Ranks", "pair", AS_TEXT},
        {"Latency", "latency_seconds", AS_SECONDS},
        {"Bandwidth", "bytes_per_second", AS_RATE},
        {"Each way, when both send", "exchange_bytes_per_second", AS_RATE}};
    json_t *rows = json_array();
    for (int i = 0; i < COUNT_OF(PAIRS); i++) {
        json_t *row = append_object(rows);
        json_object_update(row, get(fit, PAIRS[i][1]));
        put_text(row, "pair", PAIRS[i][0]);
    }
    section_open(out, "Fit for gridmul plan");
    html_element(out, "p class=\"wide\"",
                 "The fit is " FIT_METHOD ", so its bandwidth can differ from "
                 "the charts'. It is n/a where the job had no such pair of ranks. The kernel makes "
                 "%s GFlop/s a thread, on the slowest rank.",
                 label_number(get_figure(fit, "kernel_gflops"), 3).text);
    fputs("<div class=\"card wide\">", out);
    html_rows(out, rows, COLUMNS, COUNT_OF(COLUMNS), SIZE_MAX);
    fputs("</div>\n", out);
    section_close(out);
    json_decref(rows);
}

void html_bench(FILE *out, const json_t *record)
{
    json_t *drawn = json_object();
    write_outcome(out, record);
    write_headlines(out, record);
    if (get_count(record, "machine.nodes") == 1)
        html_element(out, "p class=\"note\"",
                     "All ranks were on one node, so nothing was measured between nodes.");
    write_links(out, record);
    FOR_EACH (table, get(record, "benchmarks")) {
        const char *name = get_text(table, "name");
        if (!json_object_get(drawn, name))
            draw_operation(out, record, name);
        put_flag(drawn, name, true);
    }
    json_decref(drawn);
    if (json_is_object(get(record, "overlap")))
        write_overlap(out, get(record, "overlap"));
    if (json_is_object(get(record, "fit")))
        write_fit(out, get(record, "fit"));
}
