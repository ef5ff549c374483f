// Draws a chart of lines, bars or columns, with its table.
#ifndef INSTRUMENT_HTML_PLOT_H
#define INSTRUMENT_HTML_PLOT_H

#include "instrument/html/chart.h"

// Also frees the chart's data.
void chart_draw(FILE *out, Chart *chart);

#endif
