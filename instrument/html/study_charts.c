// A study's charts. Rows that carry a `study` come from two studies that are laid over each other.
#include "instrument/html/sections.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "instrument/base/statistics.h"

enum { MOST_BARS = 60, MOST_SIZES = 8, CALLS_DRAWN = 6 };
static const char NOTHING_PASSED[] = "no point has passed yet";

bool point_has_failed(const json_t *row)
{
    return !json_is_number(get(row, "seconds")) && !text_is(row, "status", "pending");
}

static bool is_doubted(const json_t *row)
{
    return json_is_true(get(row, "oversubscribed"));
}

static bool varies(const json_t *record, const char *field)
{
    Tally tally = tally_of(get(record, "points"), field);
    return tally.max > tally.min;
}

// Studies, sizes and swept thread counts get a line each.
static Label line_of(const json_t *record, const json_t *row)
{
    Label name = label("%.20s", get_text(row, "study"));
    if (varies(record, "size"))
        text_append(name.text, sizeof name.text, "%ssize %lld", name.text[0] ? ", " : "",
                    (long long)get_count(row, "size"));
    if (strchr(get_text(record, "config.sweep.threads"), ','))
        text_append(name.text, sizeof name.text, "%sthreads %lld", name.text[0] ? ", " : "",
                    (long long)get_count(row, "threads"));
    return name.text[0] ? name : label("measured");
}

// Of points that differ only in grid, block or panel, a line goes through the fastest.
static json_t *fastest_by_place(const json_t *record)
{
    json_t *fastest = json_object();
    FOR_EACH (row, get(record, "points")) {
        char *key = text_format("%.0f %s", get_figure(row, "ranks"), line_of(record, row).text);
        if (json_is_number(get(row, "speedup")) &&
            !(get_figure(row, "speedup") <= get_figure(json_object_get(fastest, key), "speedup")))
            json_object_set(fastest, key, row);
        free(key);
    }
    json_t *rows = members_of(fastest);
    json_decref(fastest);
    return rows;
}

// Along cores, unless every point has as many.
static const char *scaling_axis(const json_t *record)
{
    return varies(record, "cores") ? "cores" : "ranks";
}

static Chart scaling_chart(const json_t *record, const char *title, const char *y_title)
{
    return (Chart){CHART_LINES,
                   title,
                   varies(record, "cores") ? "cores (ranks x threads)" : "ranks, on the same cores",
                   y_title,
                   NOTHING_PASSED,
                   .x_scale = SCALE_DOUBLING};
}

static void draw_scaling(FILE *out, const json_t *record, const json_t *rows, const char *title,
                         const char *field, const char *y_title)
{
    const char *axis = scaling_axis(record);
    bool speedup = strcmp(field, "speedup") == 0;
    Chart chart = scaling_chart(record, title, y_title);
    if (!get(record, "command"))
        chart.note =
            "The fastest grid, block and panel at each count. Whiskers span the repetitions.";
    FOR_EACH (row, rows) {
        double x = get_figure(row, axis), y = get_figure(row, field),
               median = get_figure(row, "seconds");
        chart.doubting = is_doubted(row);
        chart_add_spread(&chart, chart_series(&chart, line_of(record, row).text), x, y,
                         y * median / quantile_of_array(get(row, "samples"), 1),
                         y * median / get_figure(row, "best_seconds"));
        chart.doubting = false;
        if (speedup || strcmp(field, "efficiency") == 0)
            chart_add(&chart, chart_ideal(&chart), x,
                      speedup ? get_figure(row, "ideal_speedup") : 1);
        if (speedup && get_figure(row, "ideal_speedup") > 1)
            chart.y_scale = SCALE_DOUBLING;
    }
    FOR_EACH (point, get(record, "points"))
        if (point_has_failed(point))
            chart_add(&chart, chart_failures(&chart), get_figure(point, axis), NAN);
    chart_draw(out, &chart);
}

void html_study_scaling(FILE *out, const json_t *record)
{
    json_t *rows = fastest_by_place(record);
    draw_scaling(out, record, rows, "Speedup", "speedup", "rate over the baseline's");
    draw_scaling(out, record, rows, "Efficiency", "efficiency", "speedup over the ideal");
    if (get(record, "command"))
        draw_scaling(out, record, rows, "Wall time", "seconds", "time (s)");
    else
        draw_scaling(out, record, rows, "Rate", "gflops", "GFlop/s");
    json_decref(rows);
}

// The rows of each size, in the order of the sizes.
static json_t *rows_by_size(const json_t *record)
{
    json_t *groups = json_object();
    FOR_EACH (row, get(record, "points"))
        json_array_append(member_array(groups, label("%.0f", get_figure(row, "size")).text), row);
    json_t *list = members_of(groups);
    json_decref(groups);
    return list;
}

Label point_grid(const json_t *row)
{
    Label layers =
        get_count(row, "layers") > 1 ? label("x%.0f", get_figure(row, "layers")) : label("%s", "");
    return label("%.0fx%.0f%.10s", get_figure(row, "rows"), get_figure(row, "cols"), layers.text);
}

static void draw_grids(FILE *out, const json_t *record, json_t *rows)
{
    Label title = varies(record, "size") ? label("Rate by grid, size %.0f",
                                                 get_figure(json_array_get(rows, 0), "size"))
                                         : label("Rate by grid shape and block");
    Chart chart = {CHART_COLUMNS,       title.text,     "grid",
                   "GFlop/s",           NOTHING_PASSED, "The fastest point of each kind.",
                   .side_by_side = true};
    json_t *drawn = json_object();
    for (int pass = 0; pass < 2; pass++) {
        FOR_EACH (row, rows) {
            if (!json_is_number(get(row, "gflops")))
                continue;
            Label name = label("%.20s", get_text(row, "study"));
            if (strchr(get_text(record, "config.sweep.block"), ','))
                text_append(name.text, sizeof name.text, "%sblock %.0f", name.text[0] ? ", " : "",
                            get_figure(row, "block"));
            int category = chart_category(&chart, point_grid(row).text),
                series = chart_series(&chart, name.text);
            chart.doubting = is_doubted(row);
            if (pass == 1 && !json_object_get(drawn, label("%d %d", category, series).text)) {
                put_flag(drawn, label("%d %d", category, series).text, true);
                chart_add(&chart, series, category, get_figure(row, "gflops"));
            }
        }
        // The first pass put the grids in the study's order.
        sort_by_figure(rows, "gflops", true);
    }
    json_decref(drawn);
    chart_draw(out, &chart);
}

static void add_phases(Chart *chart, int category, const json_t *row)
{
    static const char *const PHASES[][2] = {
        {"multiply", "seconds"},    {"populate", "populate_seconds"}, {"spread", "spread_seconds"},
        {"setup", "setup_seconds"}, {"gather", "gather_seconds"},     {"verify", "verify_seconds"}};
    for (int i = 0; i < COUNT_OF(PHASES); i++)
        if (json_is_number(get(row, PHASES[i][1])))
            chart_add(chart, chart_series(chart, PHASES[i][0]), category,
                      get_figure(row, PHASES[i][1]));
}

static void add_split(Chart *chart, int category, const json_t *row)
{
    double mpi = get_figure(row, "mpi_share"), waiting = get_figure(row, "mpi_imbalance_share");
    double seconds = get_figure(row, "seconds");
    chart_add(chart, chart_series(chart, "computation"), category, (1 - mpi) * seconds);
    chart_add(chart, chart_series(chart, "MPI imbalance"), category, waiting * seconds);
    chart_add(chart, chart_series(chart, "MPI transfer"), category, (mpi - waiting) * seconds);
}

static void draw_phases(FILE *out, const json_t *record, const json_t *rows)
{
    const char *what = get(record, "command") ? "Time by point" : "Phases by point";
    Label title = varies(record, "size")
                      ? label("%s, size %.0f", what, get_figure(json_array_get(rows, 0), "size"))
                      : label("%s", what);
    Chart chart = {
        CHART_BARS,     title.text,
        "point",        "time (s)",
        NOTHING_PASSED, .note = json_array_size(rows) > MOST_BARS ? "The first 60 points." : NULL};
    FOR_EACH (row, rows) {
        if (row_index >= MOST_BARS)
            break;
        int category = chart_category(&chart, get_text(row, "name"));
        chart.doubting = is_doubted(row);
        (get(record, "command") ? add_split : add_phases)(&chart, category, row);
        if (point_has_failed(row))
            chart_add(&chart, chart_failures(&chart), category, NAN);
    }
    chart_draw(out, &chart);
}

// The longest calls of one line of points.
static void draw_calls(FILE *out, const json_t *record, const char *line, const json_t *rows)
{
    Label title =
        strcmp(line, "measured") == 0 ? label("MPI time by call") : label("MPI calls: %.36s", line);
    Chart chart = scaling_chart(record, title.text, "mean time on a rank (s)");
    json_t *totals = json_object(), *call;
    const char *name;
    FOR_EACH (row, rows)
        json_object_foreach (get(row, "calls"), name, call) {
            put_text(member_object(totals, name), "call", name);
            add_figure(member_object(totals, name), "seconds", get_figure(call, "seconds"));
        }
    json_t *longest = members_of(totals);
    sort_by_figure(longest, "seconds", true);
    FOR_EACH (total, longest)
        FOR_EACH (row, total_index < CALLS_DRAWN ? rows : NULL) {
            const json_t *own = json_object_get(get(row, "calls"), get_text(total, "call"));
            chart.doubting = is_doubted(row);
            chart_add(&chart, chart_series(&chart, get_text(total, "call")),
                      get_figure(row, scaling_axis(record)),
                      json_number_value(get(own, "seconds")));
        }
    chart.empty_reason = "the program made no MPI call";
    chart_draw(out, &chart);
    json_decref(longest);
    json_decref(totals);
}

void html_study_calls(FILE *out, const json_t *record)
{
    json_t *rows = fastest_by_place(record), *lines = json_object(), *members;
    const char *line;
    FOR_EACH (row, rows)
        json_array_append(member_array(lines, line_of(record, row).text), row);
    json_object_foreach (lines, line, members)
        draw_calls(out, record, line, members);
    json_decref(lines);
    json_decref(rows);
}

void html_study_points(FILE *out, const json_t *record)
{
    json_t *sizes = rows_by_size(record);
    FOR_EACH (rows, sizes) {
        if (rows_index >= MOST_SIZES)
            break;
        draw_phases(out, record, rows);
        if (!get(record, "command"))
            draw_grids(out, record, rows);
    }
    if (json_array_size(sizes) > MOST_SIZES)
        html_element(out, "p class=\"note wide\"",
                     "These are the first %d of %zu sizes; the table of points has them all.",
                     MOST_SIZES, json_array_size(sizes));
    json_decref(sizes);
}
