// Colours for the cells of a matrix. One scale for flows that differ by orders of magnitude would
// give the large ones one colour, so the colours go to the ranges that occur.
#ifndef INSTRUMENT_HTML_SHADES_H
#define INSTRUMENT_HTML_SHADES_H

#include <stdbool.h>

enum { MOST_SHADES = 8 };

typedef struct {
    double low, high;
    const char *colour;
} Shade;

typedef struct {
    Shade shade[MOST_SHADES];
    int count;
} Shades;

// The ranges start from the largest value, or from the least if those are the ones to see. Each
// spans a factor of two at most, but the last takes all that remain. Only values above 0 count.
Shades shades_for(const double *values, int count, bool from_least);
const char *shades_colour(const Shades *shades, double value);

#endif
