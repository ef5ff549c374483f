// Charts as inline SVG. Each carries its own title, legend and colours, so it can be saved alone.
#ifndef INSTRUMENT_HTML_CHART_H
#define INSTRUMENT_HTML_CHART_H

#include <stdbool.h>
#include <stdio.h>

#include "instrument/html/canvas.h"

typedef enum { CHART_LINES, CHART_BARS, CHART_COLUMNS } ChartKind;

enum { SERIES_DATA, SERIES_IDEAL, SERIES_FAILED };

typedef struct {
    double x, y, low, high; // low and high are NaN without a spread
    int series;
} Datum;

// Bars lie flat and columns stand; both stack their series, and take x as a category's number.
typedef struct {
    ChartKind kind;
    const char *title, *x_title, *y_title; // x is along the categories, whichever way they run
    const char *empty_reason;              // shown if no datum is added
    const char *note;                      // shown below it
    Scale x_scale, y_scale;
    bool side_by_side; // columns are grouped, not stacked
    bool crowded;      // there were more series than colours
    int series_count, category_count, datum_count;
    struct {
        Label name;
        int role, colour;
    } series[MOST_SERIES + 2];
    Label *categories;
    Datum *data;
} Chart;

// Both return the number of the one with that name, adding it if need be. A series past the
// palette gets -1, and its data are left out.
int chart_series(Chart *chart, const char *name);
int chart_category(Chart *chart, const char *name);
// The dashed line of perfect scaling, and the crosses of points that failed.
int chart_ideal(Chart *chart);
int chart_failures(Chart *chart);
// Data that are not finite are left out.
void chart_add(Chart *chart, int series, double x, double y);
void chart_add_spread(Chart *chart, int series, double x, double y, double low, double high);
// Also frees the chart's data.
void chart_draw(FILE *out, Chart *chart);
void chart_discard(Chart *chart);

// heat.c. Values are row-major; ranks are binned by the caller.
typedef struct {
    int size, ranks_per_cell, ranks;
    const double *bytes;
} TrafficMap;
void traffic_map_draw(FILE *out, const char *title, const TrafficMap *map);

typedef struct {
    int rows, slices, ranks_per_row, ranks;
    double seconds;
    const double *mpi, *transfer; // shares of a slice; NaN outside the rank's time
} Timeline;
void timeline_draw(FILE *out, const char *title, const Timeline *timeline);

// As "7" or "0-63".
Label ranks_label(int first, int count, int ranks);

#endif
