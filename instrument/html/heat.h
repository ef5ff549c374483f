// The charts with a row for each rank or node: matrices and the timeline.
#ifndef INSTRUMENT_HTML_HEAT_H
#define INSTRUMENT_HTML_HEAT_H

#include <jansson.h>

#include "instrument/html/canvas.h"

// It draws the flows whose figure is above 0. With many members, a cell stands for several.
typedef struct {
    const json_t *flows; // each has `from`, `to` and the figure
    const char *figure;
    double members;
    const char *member; // "rank" or "node"
    bool is_rate;       // the figure is bytes a second, and the least are the ones to see
} Matrix;
void matrix_draw(FILE *out, const char *title, const Matrix *matrix);

typedef struct {
    int rows, slices, ranks_per_row, ranks;
    double seconds;
    const double *mpi, *transfer; // shares of a slice; NaN outside the rank's time
} Timeline;
void timeline_draw(FILE *out, const char *title, const Timeline *timeline);

// As "7" or "0-63".
Label ranks_label(int first, int count, int ranks);

#endif
