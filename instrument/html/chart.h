// Charts as inline SVG. Each carries its own title, legend and colours, so it can be saved alone.
#ifndef INSTRUMENT_HTML_CHART_H
#define INSTRUMENT_HTML_CHART_H

#include <stdbool.h>
#include <stdio.h>

#include "instrument/html/canvas.h"

typedef enum { CHART_LINES, CHART_BARS, CHART_COLUMNS } ChartKind;

// Lines differ in their markers too, so a chart can have more of them than there are colours.
enum { MOST_LINES = 3 * MOST_SERIES };

enum { SERIES_DATA, SERIES_IDEAL, SERIES_FAILED, SERIES_DOUBTED };

typedef struct {
    double x, y, low, high; // low and high are NaN without a spread
    int series;
    bool doubted;
    bool off_scale; // a zero, which a logarithmic axis has no place for; the table has it
} Datum;

// Bars lie flat and columns stand; both stack their series, and take x as a category's number.
typedef struct {
    ChartKind kind;
    const char *title, *x_title, *y_title; // x is along the categories, whichever way they run
    const char *empty_reason;              // shown if no datum is added
    const char *note;                      // shown below it
    Scale x_scale, y_scale;
    bool side_by_side; // columns are grouped, not stacked
    bool by_bucket;    // x is a size bucket, and the line rises in steps
    bool doubting;     // what is added now was measured oversubscribed, and is marked
    bool crowded;      // there were more series than can be told apart
    int series_count, category_count, datum_count;
    struct {
        Label name;
        int role, colour;
    } series[MOST_LINES + 3];
    Label *categories;
    Datum *data;
} Chart;

// Both return the number of the one with that name, adding it if need be. A series past the
// limit gets -1, and its data are left out.
int chart_series(Chart *chart, const char *name);
// For a series that must have the colour which it has in another chart.
int chart_series_in(Chart *chart, const char *name, int colour);
int chart_category(Chart *chart, const char *name);
// The dashed line of perfect scaling, and the crosses of points that failed.
int chart_ideal(Chart *chart);
int chart_failures(Chart *chart);
// Data that are not finite are left out.
void chart_add(Chart *chart, int series, double x, double y);
void chart_add_spread(Chart *chart, int series, double x, double y, double low, double high);
void chart_discard(Chart *chart);

// As a reader is told them, in a tooltip or the table.
Label chart_x_text(const Chart *chart, double x);
Label chart_y_text(const Datum *datum);

#endif
