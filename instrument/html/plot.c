#include "instrument/html/plot.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "instrument/base/json.h"
#include "instrument/base/memory.h"

enum { PLOT_HEIGHT = 180, LEFT_EDGE = 68, BELOW_PLOT = 44, BAR_PITCH = 22, MOST_MARKERS = 40 };
enum { LONGEST_BAR_NAME = 22 };
static const char FAILED_COLOUR[] = "#d55e00";

static const char *colour_of(const Chart *chart, int series)
{
    if (chart->series[series].role == SERIES_DATA)
        return series_colour(chart->series[series].colour);
    return chart->series[series].role == SERIES_IDEAL ? "#8c8c8c" : FAILED_COLOUR;
}

static void draw_doubt(FILE *out, double x, double y)
{
    fprintf(out,
            "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"8\" fill=\"none\" stroke=\"currentColor\" "
            "stroke-width=\"1.5\" stroke-dasharray=\"3 2\"/>",
            x, y);
}

// Shapes differ as well as colours, for print.
static void draw_symbol(FILE *out, const Chart *chart, int series, double x, double y,
                        const char *hover)
{
    static const char *const SHAPES[] = {"m-4 0a4 4 0 108 0a4 4 0 10-8 0", "m-3.5-3.5h7v7h-7z",
                                         "m0-5l4.5 8h-9z", "m0-5l5 5-5 5-5-5z"};
    const char *colour = colour_of(chart, series);
    // A colour that comes round again gets another shape.
    int shape = chart->series[series].colour + chart->series[series].colour / MOST_SERIES;
    if (chart->series[series].role == SERIES_DOUBTED) {
        draw_doubt(out, x, y);
        return;
    }
    fprintf(out, "<path d=\"M%.1f %.1f", x, y);
    if (chart->series[series].role == SERIES_DATA)
        fprintf(out, "%s\" fill=\"%s\">",
                chart->kind == CHART_LINES ? SHAPES[shape % COUNT_OF(SHAPES)] : "m-6-6h12v12h-12z",
                colour);
    else
        fprintf(out, "%s\" stroke=\"%s\" stroke-width=\"2.5\">",
                chart->series[series].role == SERIES_IDEAL ? "m-8 0h6m3 0h6"
                                                           : "m-5-5l10 10m0-10l-10 10",
                colour);
    if (hover)
        html_element(out, "title", "%s", hover);
    fputs("</path>", out);
}

// Returns where the plot can start. With no `out` it only measures.
static double draw_legend(FILE *out, const Chart *chart)
{
    Legend legend = {0, LEGEND_TOP};
    if (chart->series_count == 1 && !chart->series[0].name.text[0])
        return LEGEND_TOP - 6;
    for (int series = 0; series < chart->series_count; series++) {
        if (!chart->series[series].name.text[0])
            continue;
        Legend symbol = legend_add(out, &legend, chart->series[series].name.text);
        if (out)
            draw_symbol(out, chart, series, symbol.x, symbol.y, NULL);
    }
    return legend.y + 18;
}

// The caller frees it.
static char *hover_text(const Chart *chart, const Datum *datum)
{
    const char *name = chart->series[datum->series].name.text;
    return text_format("%s%s%s: %s; %s: %s", name, name[0] ? "; " : "", chart->x_title,
                       chart_x_text(chart, datum->x).text, chart->y_title,
                       chart_y_text(datum).text);
}

// What is drawn comes first.
static int by_series_and_x(const void *left, const void *right)
{
    const Datum *a = left, *b = right;
    if (a->off_scale != b->off_scale)
        return a->off_scale - b->off_scale;
    return a->series != b->series ? a->series - b->series : (a->x > b->x) - (a->x < b->x);
}

static void draw_line(FILE *out, const Chart *chart, const Datum *first, const Datum *end,
                      const Ruler *across, const Ruler *up)
{
    int series = first->series, role = chart->series[series].role;
    fprintf(out, "<polyline fill=\"none\" stroke=\"%s\" stroke-width=\"2\"%s points=\"",
            colour_of(chart, series), role == SERIES_IDEAL ? " stroke-dasharray=\"6 4\"" : "");
    for (const Datum *datum = first; datum < end && role != SERIES_FAILED; datum++) {
        double x = ruler_place(across, datum->x);
        if (chart->by_bucket)
            fprintf(out, "%.1f,%.1f ", x, ruler_place(up, datum > first ? datum[-1].y : 0));
        fprintf(out, "%.1f,%.1f ", x, ruler_place(up, datum->y));
    }
    // Crowded markers are hidden, and still answer the pointer.
    fprintf(out, "\"/><g%s>",
            end - first > MOST_MARKERS && role == SERIES_DATA ? " opacity=\"0\"" : "");
    for (const Datum *datum = first; datum < end && role != SERIES_IDEAL; datum++) {
        double x = ruler_place(across, datum->x);
        char *hover = hover_text(chart, datum);
        if (isfinite(datum->high - datum->low))
            fprintf(out, "<path d=\"M%.1f %.1fh8m-4 0V%.1fm-4 0h8\" fill=\"none\" stroke=\"%s\"/>",
                    x - 4, ruler_place(up, datum->low), ruler_place(up, datum->high),
                    colour_of(chart, series));
        draw_symbol(out, chart, series, x,
                    role == SERIES_FAILED ? up->from - 9 : ruler_place(up, datum->y), hover);
        if (datum->doubted)
            draw_doubt(out, x, ruler_place(up, datum->y));
        free(hover);
    }
    fputs("</g>", out);
}

static void draw_lines(FILE *out, const Chart *chart, double top)
{
    const Datum *end = chart->data + chart->datum_count;
    while (end[-1].off_scale)
        end--;
    double left = INFINITY, right = 0, low = chart->y_scale >= SCALE_LOG ? INFINITY : 0, high = 0;
    for (const Datum *datum = chart->data; datum < end; datum++) {
        left = fmin(left, datum->x);
        right = fmax(right, datum->x);
        low = fmin(low, datum->low > 0 ? fmin(datum->low, datum->y) : datum->y);
        high = fmax(high, fmax(datum->y, datum->high));
    }
    double margin = chart->x_scale == SCALE_WHOLE ? 0.5 : 0;
    Ruler across = ruler_make(chart->x_scale, left - margin, right + margin, LEFT_EDGE, RIGHT_EDGE);
    Ruler up = ruler_make(chart->y_scale, low, high, top + PLOT_HEIGHT, top);
    canvas_x_axis(out, &across, up.from, top, chart->x_title);
    canvas_y_axis(out, &up, LEFT_EDGE, RIGHT_EDGE, chart->y_title);
    for (const Datum *first = chart->data, *last = first; first < end; first = last) {
        while (last < end && last->series == first->series)
            last++;
        draw_line(out, chart, first, last, &across, &up);
    }
}

static double longest_category(const Chart *chart)
{
    size_t longest = 0;
    for (int category = 0; category < chart->category_count; category++)
        longest = strlen(chart->categories[category].text) > longest
                      ? strlen(chart->categories[category].text)
                      : longest;
    return 7.6 * (double)longest + 16;
}

static double tallest_stack(const Chart *chart, double *stacks)
{
    double tallest = 0;
    for (const Datum *datum = chart->data; datum < chart->data + chart->datum_count; datum++)
        tallest = fmax(tallest, chart->side_by_side ? datum->y
                                                    : (stacks[(int)datum->x] += fmax(0, datum->y)));
    memset(stacks, 0, (size_t)chart->category_count * sizeof *stacks);
    return tallest;
}

static int data_series(const Chart *chart)
{
    int count = 0;
    for (int series = 0; series < chart->series_count; series++)
        count += chart->series[series].role == SERIES_DATA;
    return count > 0 ? count : 1;
}

// The table has a name whole.
static Label shortened(Label name)
{
    if (strlen(name.text) <= LONGEST_BAR_NAME)
        return name;
    return label("%.*s...", LONGEST_BAR_NAME - 3, name.text);
}

static void draw_stacks(FILE *out, const Chart *chart, double top, double bottom)
{
    bool flat = chart->kind == CHART_BARS;
    double *stacks = allocate((size_t)chart->category_count, sizeof *stacks),
           left = flat ? fmin(7.6 * LONGEST_BAR_NAME + 16, longest_category(chart)) : LEFT_EDGE;
    Ruler ruler = ruler_make(SCALE_LINEAR, 0, tallest_stack(chart, stacks), flat ? left : bottom,
                             flat ? RIGHT_EDGE : top);
    double start = flat ? top : left,
           pitch = (flat ? bottom - top : RIGHT_EDGE - left) / chart->category_count;
    int lanes = chart->side_by_side ? data_series(chart) : 1,
        every = flat ? 1 : (int)ceil(longest_category(chart) / pitch);
    double thickness = fmin(0.8 * pitch / lanes, 56);
    if (flat) {
        canvas_x_axis(out, &ruler, bottom, top, chart->y_title);
    } else {
        canvas_y_axis(out, &ruler, left, RIGHT_EDGE, chart->y_title);
        canvas_text(out, (left + RIGHT_EDGE) / 2, bottom + 36, "middle", chart->x_title);
    }
    for (int category = 0; category < chart->category_count; category += every) {
        double middle = start + (category + 0.5) * pitch;
        canvas_text(out, flat ? left - 6 : middle, flat ? middle + 4 : bottom + 17,
                    flat ? "end" : "middle", shortened(chart->categories[category]).text);
    }
    for (const Datum *datum = chart->data; datum < chart->data + chart->datum_count; datum++) {
        double *stack = &stacks[(int)datum->x], from = ruler_place(&ruler, *stack),
               to = ruler_place(&ruler, *stack + datum->y);
        double edge =
            start + (datum->x + 0.5) * pitch +
            ((lanes > 1 ? chart->series[datum->series].colour : 0) - lanes / 2.0) * thickness;
        char *hover = hover_text(chart, datum);
        if (isnan(datum->y))
            draw_symbol(out, chart, datum->series, flat ? from + 10 : edge + thickness / 2,
                        flat ? edge + thickness / 2 : from - 9, hover);
        else
            canvas_box(out, flat ? from : edge, flat ? edge : to, flat ? to - from : thickness,
                       flat ? thickness : from - to, colour_of(chart, datum->series), 1, hover);
        if (datum->doubted && *stack == 0)
            draw_doubt(out, flat ? from + 10 : edge + thickness / 2,
                       flat ? edge + thickness / 2 : from - 10);
        *stack += chart->side_by_side ? 0 : fmax(0, datum->y);
        free(hover);
    }
    free(stacks);
}

// The series with its unit, which an axis title either is, as "MB/s", or ends in, as "time (s)".
// The caller frees it.
static char *column_title(const Chart *chart, int series)
{
    const char *name = chart->series[series].name.text, *unit = strrchr(chart->y_title, '(');
    if (!name[0] || chart->series[series].role == SERIES_FAILED)
        return text_format("%s", name[0] ? name : chart->y_title);
    return unit ? text_format("%s %s", name, unit) : text_format("%s (%s)", name, chart->y_title);
}

// A row for each x.
static json_t *table_rows(const Chart *chart)
{
    json_t *by_x = json_object();
    for (const Datum *datum = chart->data; datum < chart->data + chart->datum_count; datum++) {
        json_t *row = member_object(by_x, label("%.17g", datum->x).text);
        put_figure(row, "place", datum->x);
        put_cell(row, "x", chart_x_text(chart, datum->x).text,
                 chart->kind == CHART_LINES ? datum->x : NAN);
        put_cell(row, label("y%d", datum->series).text,
                 isnan(datum->y) ? "failed" : chart_y_text(datum).text, datum->y);
    }
    json_t *rows = members_of(by_x);
    json_decref(by_x);
    sort_by_figure(rows, "place", false);
    return rows;
}

static void close_with_table(FILE *out, const Chart *chart)
{
    Field columns[COUNT_OF(chart->series) + 1] = {{chart->x_title, "x", AS_TEXT}};
    Label keys[COUNT_OF(chart->series)];
    char *titles[COUNT_OF(chart->series)], note[400] = "";
    json_t *rows = table_rows(chart);
    int count = 1;
    for (int series = 0; series < chart->series_count; series++) {
        keys[series] = label("y%d", series);
        titles[series] = column_title(chart, series);
        if (chart->series[series].role != SERIES_DOUBTED)
            columns[count++] = (Field){titles[series], keys[series].text, AS_NUMBER};
    }
    if (chart->note)
        text_append(note, sizeof note, "%s ", chart->note);
    if (chart->crowded)
        text_append(note, sizeof note, "Only the first %d series are shown. ", data_series(chart));
    if (chart->data[chart->datum_count - 1].off_scale)
        text_append(note, sizeof note, "A logarithmic axis has no 0; the table has it.");
    canvas_close(out, note[0] ? text_trim(note) : NULL, rows, columns, count);
    for (int series = 0; series < chart->series_count; series++)
        free(titles[series]);
    json_decref(rows);
}

void chart_draw(FILE *out, Chart *chart)
{
    if (chart->datum_count > 0)
        qsort(chart->data, (size_t)chart->datum_count, sizeof(Datum), by_series_and_x);
    if (chart->datum_count == 0 || chart->data[0].off_scale) {
        html_no_data(out, chart->title,
                     chart->empty_reason ? chart->empty_reason : "the record has no such figures");
    } else {
        double top = draw_legend(NULL, chart);
        double bottom = top + (chart->kind == CHART_BARS
                                   ? fmax(2 * BAR_PITCH, chart->category_count * BAR_PITCH)
                                   : PLOT_HEIGHT);
        canvas_open(out, chart->title, bottom + BELOW_PLOT);
        draw_legend(out, chart);
        if (chart->kind == CHART_LINES)
            draw_lines(out, chart, top);
        else
            draw_stacks(out, chart, top, bottom);
        close_with_table(out, chart);
    }
    chart_discard(chart);
}
