// What all charts share: the frame, axes with round ticks, the legend and the palette.
#ifndef INSTRUMENT_HTML_CANVAS_H
#define INSTRUMENT_HTML_CANVAS_H

#include "instrument/html/markup.h"

typedef enum {
    SCALE_LINEAR,
    SCALE_WHOLE, // linear, with whole numbers as ticks
    SCALE_LOG,
    SCALE_DOUBLING, // logarithmic, with powers of two as ticks
    SCALE_BYTES     // the same, written as 4 KiB
} Scale;

enum { MOST_SERIES = 8 };
// As wide as a phone, so that text keeps its size there.
enum { CANVAS_WIDTH = 390, RIGHT_EDGE = CANVAS_WIDTH - 24, LEGEND_TOP = 44, LEGEND_LINE = 18 };

typedef struct {
    Scale scale;
    double low, high, step; // for logarithmic scales, as exponents
    double from, to;        // pixels
} Ruler;

// The smallest range with round ticks that holds `low` to `high`.
Ruler ruler_make(Scale scale, double low, double high, double from, double to);
double ruler_place(const Ruler *ruler, double value);
// Exactly: 4 KiB for a power of two, and else 4000 B.
Label label_message(double bytes);

const char *series_colour(int index);

void canvas_open(FILE *out, const char *title, double height);
// Every chart ends with its figures, for those who cannot hover. The first column names the rows.
void canvas_close(FILE *out, const char *note, const json_t *rows, const Field *columns, int count);
// `anchor` is start, middle or end.
void canvas_text(FILE *out, double x, double y, const char *anchor, const char *text);
void canvas_side_title(FILE *out, double y, const char *text);
// With `hover`, which may be NULL, as its tooltip.
void canvas_box(FILE *out, double x, double y, double width, double height, const char *colour,
                double opacity, const char *hover);
// Ticks, grid lines across `near` to `far`, and the title.
void canvas_x_axis(FILE *out, const Ruler *ruler, double near, double far, const char *title);
void canvas_y_axis(FILE *out, const Ruler *ruler, double near, double far, const char *title);

// Entries flow from the top left, and wrap.
typedef struct {
    double x, y;
} Legend;
// Makes room for an entry, and returns where its symbol goes. It writes the name if `out` is set.
Legend legend_add(FILE *out, Legend *legend, const char *name);

#endif
