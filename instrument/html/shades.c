#include "instrument/html/shades.h"

#include <math.h>
#include <stdlib.h>

#include "instrument/base/memory.h"
#include "instrument/base/statistics.h"

// Lightness rises along it, so the order survives colour blindness and print.
static const char *const RAMP[MOST_SHADES] = {"#6a2c91", "#3f51b5", "#2c7fb8", "#1fa3a8",
                                              "#3dbb7c", "#86d05a", "#c9df45", "#f5e663"};
// Closer values are alike, and two colours would make a finding of noise.
static const double NARROWEST = 1.25, WIDEST = 2;

Shades shades_for(const double *values, int count, bool from_least)
{
    Shades shades = {0};
    double *sorted = allocate((size_t)count, sizeof *sorted);
    size_t size = 0;
    for (int i = 0; i < count; i++)
        if (values[i] > 0)
            sorted[size++] = values[i];
    sort_figures(sorted, size);
    double even = size > 0 ? pow(sorted[size - 1] / sorted[0], 1.0 / MOST_SHADES) : 1,
           factor = fmin(WIDEST, fmax(NARROWEST, even));
    for (size_t i = 0; i < size; i++) {
        double value = sorted[from_least ? i : size - 1 - i];
        Shade *last = &shades.shade[shades.count > 0 ? shades.count - 1 : 0];
        Shade grown = {fmin(last->low, value), fmax(last->high, value), NULL};
        if (shades.count == MOST_SHADES || (shades.count > 0 && grown.high < factor * grown.low))
            *last = grown;
        else
            shades.shade[shades.count++] = (Shade){value, value, NULL};
    }
    for (int i = 0; i < shades.count; i++)
        shades.shade[i].colour = RAMP[i > 0 ? i * (MOST_SHADES - 1) / (shades.count - 1) : 0];
    free(sorted);
    return shades;
}

const char *shades_colour(const Shades *shades, double value)
{
    const Shade *shade = shades->shade;
    while (shade + 1 < shades->shade + shades->count && (value < shade->low || value > shade->high))
        shade++;
    return shade->colour;
}
