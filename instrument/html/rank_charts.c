// Charts with a place for each rank. Past a few dozen ranks, neighbours share a place.
#include "instrument/html/sections.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "instrument/base/memory.h"
#include "instrument/base/statistics.h"
#include "instrument/record/shares.h"
#include "instrument/record/views.h"

enum { MOST_COLUMNS = 64, MOST_TIMELINE_ROWS = 32, SLICES = 240, CALLS_DRAWN = 7 };
static const char PLACE_AXIS[] = "place, from least MPI time to most";

static int ranks_per_bin(size_t ranks, size_t bins)
{
    return ranks > bins ? (int)((ranks + bins - 1) / bins) : 1;
}

// Adds one rank's share of a lane to a row, sampled at the middle of each slice.
static void add_lane(double *row, const json_t *activity, const char *lane, double offset,
                     double slice, double weight)
{
    const char *digits = get_text(activity, lane);
    double length = (double)strlen(digits), own_slice = get_figure(activity, "slice_seconds"),
           seconds = get_figure(activity, "seconds");
    for (int i = 0; i < SLICES; i++) {
        double time = (i + 0.5) * slice - offset;
        if (time >= 0 && time < seconds && own_slice > 0 && time / own_slice < length)
            row[i] =
                fmax(0, row[i]) + weight * fmin(9, digits[(size_t)(time / own_slice)] - '0') / 9;
    }
}

void html_timeline(FILE *out, const json_t *record)
{
    const json_t *ranks = get(record, "profile.ranks");
    Label span = label("Each rank during the %s%.16s", record_focus(record).text[0] ? "last " : "",
                       record_focus(record).text[0] ? record_work(record) : "run");
    const char *title = span.text;
    double begin = INFINITY, end = -INFINITY;
    FOR_EACH (rank, ranks) {
        begin = fmin(begin, get_figure(rank, "activity.begin_seconds"));
        end = fmax(end, get_figure(rank, "activity.begin_seconds") +
                            get_figure(rank, "activity.seconds"));
    }
    section_open(out, "Timeline");
    if (end - begin > 1e-12 && end - begin < 1e12) {
        int count = (int)json_array_size(ranks),
            per_row = ranks_per_bin((size_t)count, MOST_TIMELINE_ROWS),
            rows = (count + per_row - 1) / per_row;
        size_t cells = (size_t)rows * SLICES;
        double *shares = allocate(2 * cells, sizeof *shares);
        for (size_t i = 0; i < 2 * cells; i++)
            shares[i] = NAN;
        FOR_EACH (rank, ranks) {
            size_t row = rank_index / (size_t)per_row;
            double offset = get_figure(rank, "activity.begin_seconds") - begin,
                   weight = 1 / fmin(per_row, count - (double)row * per_row);
            add_lane(shares + row * SLICES, get(rank, "activity"), "mpi", offset,
                     (end - begin) / SLICES, weight);
            add_lane(shares + cells + row * SLICES, get(rank, "activity"), "transfer", offset,
                     (end - begin) / SLICES, weight);
        }
        timeline_draw(
            out, title,
            &(Timeline){rows, SLICES, per_row, count, end - begin, shares, shares + cells});
        free(shares);
    } else {
        html_no_data(out, title, why_no_profile(record));
    }
    section_close(out);
}

// A mean that lacks one rank's figure is unknown, not smaller.
static void add_members(json_t *sums, json_t *object, double weight)
{
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value)
        if (json_is_number(value) || json_is_null(value))
            add_figure(sums, key, weight * figure_of(value));
}

// For each bin of consecutive `ranks`: a `name`, and the means of their figures.
static json_t *bin_ranks(const json_t *record, const json_t *ranks, bool in_rank_order)
{
    json_t *bins = json_array(), *bin = NULL;
    int count = (int)json_array_size(ranks), size = ranks_per_bin((size_t)count, MOST_COLUMNS);
    FOR_EACH (rank, ranks) {
        int first = (int)rank_index / size * size;
        double weight = 1 / fmin(size, count - first);
        if (first == (int)rank_index) {
            bin = append_object(bins);
            put_text(bin, "name",
                     (size == 1 && !in_rank_order
                          ? label("%lld", (long long)get_count(rank, "rank"))
                          : ranks_label(first, size, count))
                         .text);
        }
        add_members(bin, rank, weight);
        add_members(bin, get(rank, "counters"), weight);
        add_figure(bin, "cpu_seconds", weight * rank_cpu_seconds(rank));
        add_figure(bin, "page_faults",
                   weight * (get_figure(rank, "counters.minor_faults") +
                             get_figure(rank, "counters.major_faults")));
        add_members(member_object(bin, "calls"), get(rank, "calls"), weight);
        add_members(member_object(bin, "judged"), judged_times(record, rank), weight);
    }
    return bins;
}

typedef struct {
    const json_t *bins;
    const char *order, *axis, *line_axis, *note, *empty_reason;
} Order;

static Chart chart_for(const Order *order, ChartKind kind, const char *title, const char *y_title)
{
    return (Chart){kind, title, order->axis, y_title, order->empty_reason, .note = order->note};
}

static void draw_times(FILE *out, const json_t *record, const Order *order)
{
    Label focus = record_focus(record);
    Label title = focus.text[0] ? label("Time in %.20s; %s", focus.text, order->order)
                                : label("Time, %s", order->order);
    Chart chart = chart_for(order, CHART_COLUMNS, title.text, "time (s)");
    FOR_EACH (bin, order->bins)
        add_time_split(&chart, chart_category(&chart, get_text(bin, "name")), get(bin, "judged"),
                       1);
    chart_draw(out, &chart);
}

static void draw_resources(FILE *out, const json_t *record, const Order *order)
{
    static const char *const FIGURES[][2] = {
        {"memory", "peak_memory_bytes"}, {"flops", "flops"},   {"CPU time", "cpu_seconds"},
        {"page faults", "page_faults"},  {"cycles", "cycles"}, {"instructions", "instructions"}};
    Label title = label("Memory, flops and counters, %s", order->order);
    Chart chart = chart_for(order, CHART_LINES, title.text, "share of the largest (%)");
    int size = ranks_per_bin(json_array_size(get(record, "profile.ranks")), MOST_COLUMNS);
    chart.x_scale = SCALE_WHOLE;
    chart.x_title = order->line_axis;
    for (int i = 0; i < COUNT_OF(FIGURES); i++) {
        double largest = 0;
        FOR_EACH (bin, order->bins)
            largest = fmax(largest, get_figure(bin, FIGURES[i][1]));
        FOR_EACH (bin, order->bins)
            if (largest > 0)
                chart_add(&chart, chart_series(&chart, FIGURES[i][0]), (double)bin_index * size,
                          100 * get_figure(bin, FIGURES[i][1]) / largest);
    }
    chart_draw(out, &chart);
}

static void draw_calls(FILE *out, const json_t *record, const Order *order)
{
    Label title = label("MPI time by call, %s", order->order);
    Chart chart = chart_for(order, CHART_COLUMNS, title.text, "time (s)");
    json_t *calls = view_calls(record);
    FOR_EACH (bin, order->bins) {
        int category = chart_category(&chart, get_text(bin, "name"));
        double others = 0;
        FOR_EACH (call, calls) {
            double seconds =
                json_number_value(json_object_get(get(bin, "calls"), get_text(call, "call")));
            if (call_index < CALLS_DRAWN)
                chart_add(&chart, chart_series(&chart, get_text(call, "call")), category, seconds);
            else
                others += seconds;
        }
        if (json_array_size(calls) > CALLS_DRAWN)
            chart_add(&chart, chart_series(&chart, "other calls"), category, others);
    }
    json_decref(calls);
    chart_draw(out, &chart);
}

void html_balance(FILE *out, const json_t *record)
{
    json_t *ranks = get(record, "profile.ranks"), *sorted = json_copy(ranks);
    int size = ranks_per_bin(json_array_size(ranks), MOST_COLUMNS);
    Label binned = label("Each place is the mean of %d ranks.", size);
    const char *note = size > 1 ? binned.text : NULL;
    sort_by_figure(sorted, "mpi_seconds", false);
    json_t *by_rank = bin_ranks(record, ranks, true), *by_time = bin_ranks(record, sorted, false);
    Order orders[] = {{by_rank, "by rank", "rank", "rank", note, why_no_profile(record)},
                      {by_time, "by MPI time",
                       size > 1 ? PLACE_AXIS : "rank, from least MPI time to most", PLACE_AXIS,
                       note, why_no_profile(record)}};
    // One rank has one order.
    int count = json_array_size(ranks) > 1 ? 2 : 1;
    section_open(out, "Load balance");
    for (int i = 0; i < count; i++)
        draw_times(out, record, &orders[i]);
    for (int i = 0; i < count; i++)
        draw_resources(out, record, &orders[i]);
    html_rank_table(out, record);
    section_close(out);
    section_open(out, "Communication balance");
    if (get(record, "unfinished"))
        html_element(out, "p class=\"note wide\"", "Calls that had not returned are left out.");
    for (int i = 0; i < count; i++)
        draw_calls(out, record, &orders[i]);
    section_close(out);
    json_decref(sorted);
    json_decref(by_rank);
    json_decref(by_time);
}

static void draw_traffic(FILE *out, const json_t *record, const char *title, const char *field)
{
    double ranks = get_figure(record, "machine.ranks");
    if (tally_of(get(record, "profile.traffic"), field).max > 0)
        matrix_draw(out, title,
                    &(Matrix){get(record, "profile.traffic"), field, ranks, "rank", false});
    else if (strcmp(field, "bytes") == 0)
        html_no_data(out, title,
                     ranks == 1 ? "one rank has no other to send to" : why_no_profile(record));
}

void html_topology(FILE *out, const json_t *record)
{
    section_open(out, "Communication topology");
    draw_traffic(out, record, "All traffic", "bytes");
    draw_traffic(out, record, "Point to point", "point_to_point");
    draw_traffic(out, record, "Collectives: who needs whose data", "collective");
    draw_traffic(out, record, "Panels in shared memory", "shared");
    draw_traffic(out, record, "One-sided", "one_sided");
    section_close(out);
}
