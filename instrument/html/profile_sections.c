#include "instrument/html/sections.h"

#include <math.h>

#include "instrument/base/statistics.h"
#include "instrument/record/views.h"

enum { MOST_EVENTS = 400, CALLS_DRAWN = 6, MOST_REGIONS = 24 };

void html_verdict(FILE *out, const json_t *record)
{
    if (text_is(record, "verify.status", "failed"))
        html_element(out, "p class=\"verdict bad\"",
                     "Verification failed: the result is wrong, whatever its speed.");
    if (text_is(record, "verify.status", "skipped"))
        html_element(out, "p class=\"verdict poor\"", "Verification was skipped: %s.",
                     get_text(record, "verify.reason"));
    if (!get(record, "summary"))
        return;
    html_element(out,
                 text_is(record, "summary.cause", "computation") ? "p class=\"verdict\""
                                                                 : "p class=\"verdict poor\"",
                 "%s", get_text(record, "summary.verdict"));
    FOR_EACH (advice, get(record, "summary.advice"))
        html_element(out, "p", "%s", text_of(advice));
}

void html_profile_headlines(FILE *out, const json_t *record)
{
    static const Field FIELDS[] = {{"Wall time", "summary.wall_seconds", AS_SECONDS},
                                   {"Ranks", "machine.ranks", AS_WHOLE},
                                   {"MPI time", "summary.shares.mpi", AS_SHARE},
                                   {"MPI imbalance", "summary.shares.mpi_imbalance", AS_SHARE},
                                   {"Load balance", "summary.load_balance_efficiency", AS_FIXED},
                                   {"Parallel efficiency", "summary.parallel_efficiency", AS_FIXED},
                                   {"CPI", "summary.cpi", AS_FIXED},
                                   {"Peak memory", "summary.peak_memory_bytes", AS_BYTES}};
    html_headlines(out, record, FIELDS, COUNT_OF(FIELDS));
}

static double percent_factor(const json_t *times)
{
    return 100 / (get_figure(times, "mpi_seconds") + get_figure(times, "computation_seconds"));
}

void html_time_split(FILE *out, const json_t *record)
{
    Chart chart = {CHART_BARS, "Split of time, as the mean over ranks", "region",
                   "share of the time (%)", .empty_reason = why_no_profile(record)};
    json_t *regions = view_regions(record);
    add_time_split(&chart, chart_category(&chart, "whole run"), get(record, "summary"),
                   percent_factor(get(record, "summary")));
    FOR_EACH (region, regions)
        if (json_array_size(regions) > 1 && region_index < MOST_REGIONS)
            add_time_split(
                &chart,
                chart_category(&chart, text_is(region, "name", get_text(record, "profile.focus"))
                                           ? record_work(record)
                                           : get_text(region, "name")),
                region, percent_factor(region));
    Label note = label("The first %d of %zu regions.", MOST_REGIONS, json_array_size(regions));
    chart.note = json_array_size(regions) > MOST_REGIONS ? note.text : NULL;
    json_decref(regions);
    chart_draw(out, &chart);
}

static void write_counters(FILE *out, const json_t *record)
{
    static const Field COLUMNS[] = {{"Event", "name", AS_TEXT},        {"Ranks", "ranks", AS_WHOLE},
                                    {"Average", "average", AS_NUMBER}, {"Min", "min", AS_NUMBER},
                                    {"on rank", "min_rank", AS_WHOLE}, {"Max", "max", AS_NUMBER},
                                    {"on rank", "max_rank", AS_WHOLE}};
    json_t *rows = json_array(), *counter;
    const char *name;
    json_object_foreach (get(record, "summary.counters"), name, counter) {
        json_t *row = append_object(rows);
        json_object_update(row, counter);
        put_text(row, "name", name);
    }
    section_open(out, "Counters");
    if (json_array_size(rows) > 0)
        html_table(out, "Counter statistics", rows, COLUMNS, COUNT_OF(COLUMNS), MOST_EVENTS);
    else
        html_no_data(out, "Counter statistics", why_no_profile(record));
    if (get_text(record, "summary.counters_note")[0])
        html_element(out, "p class=\"note wide\"", "Hardware counters are unavailable: %s.",
                     get_text(record, "summary.counters_note"));
    if (get_text(record, "summary.memory_bound_note")[0])
        html_element(out, "p class=\"note wide\"", "Memory bound is unavailable: %s.",
                     get_text(record, "summary.memory_bound_note"));
    section_close(out);
    json_decref(rows);
}

static void write_events(FILE *out, const json_t *record)
{
    static const Field COLUMNS[] = {{"Region", "region", AS_TEXT},
                                    {"Call", "call", AS_TEXT},
                                    {"Buffer size (bytes)", "bytes", AS_BUCKET},
                                    {"Calls", "calls", AS_WHOLE},
                                    {"Total", "seconds", AS_SECONDS},
                                    {"Min", "min_seconds", AS_SECONDS},
                                    {"Max", "max_seconds", AS_SECONDS},
                                    {"%MPI", "percent_mpi", AS_FIXED},
                                    {"%Wall", "percent_wall", AS_FIXED}};
    json_t *events = json_deep_copy(get(record, "profile.events"));
    FOR_EACH (event, events)
        if (text_is(event, "region", get_text(record, "profile.focus")))
            put_text(event, "region", record_work(record));
    section_open(out, "Communication events");
    if (json_array_size(events) > 0)
        html_table(out, "Summed over ranks; a heading sorts", events, COLUMNS, COUNT_OF(COLUMNS),
                   MOST_EVENTS);
    else
        html_no_data(out, "Events", why_no_profile(record));
    section_close(out);
    json_decref(events);
}

// Cumulative, as IPM draws them. Calls with no data, such as tests, stand at 1 byte.
static void draw_sizes(FILE *out, const json_t *record, const char *title, const char *share)
{
    Chart chart = {CHART_LINES,
                   title,
                   "buffer size",
                   "cumulative share (%)",
                   why_no_profile(record),
                   "Calls that move no data stand at 1 B.",
                   .x_scale = SCALE_BYTES,
                   .by_bucket = true};
    json_t *calls = view_calls(record);
    for (size_t call = 0;
         call <= CALLS_DRAWN && call <= json_array_size(calls) && json_array_size(calls) > 0;
         call++) {
        const char *name = call == 0 ? NULL : get_text(json_array_get(calls, call - 1), "call");
        json_t *sizes = view_sizes(record, name);
        double sum = 0;
        // A call under half a percent would only crowd the axis.
        if (name && !(tally_of(sizes, share).sum > 0.005))
            json_array_clear(sizes);
        FOR_EACH (size, sizes) {
            sum += 100 * get_figure(size, share);
            if (get_figure(json_array_get(sizes, size_index + 1), "bytes") != 1)
                chart_add(&chart,
                          chart_series_in(&chart, name ? name : "all calls",
                                          name ? (int)call - 1 : MOST_SERIES - 1),
                          fmax(1, get_figure(size, "bytes")), fmin(100, sum));
        }
        json_decref(sizes);
    }
    json_decref(calls);
    chart_draw(out, &chart);
}

void html_profile_sections(FILE *out, const json_t *record)
{
    html_source_sections(out, record);
    html_timeline(out, record);
    write_events(out, record);
    write_counters(out, record);
    html_balance(out, record);
    section_open(out, "Message buffer size distributions");
    draw_sizes(out, record, "By time", "seconds_share");
    draw_sizes(out, record, "By calls", "calls_share");
    section_close(out);
    html_topology(out, record);
}
