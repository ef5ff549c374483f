// The two charts with a row for each rank: the traffic matrix and the timeline.
#include "instrument/html/chart.h"

#include <math.h>
#include <stdlib.h>

enum { COMPUTING = 0, IN_MPI = 1, IN_FLIGHT = 2, SHADES = 5 };

Label ranks_label(int first, int count, int ranks)
{
    int last = (first + count < ranks ? first + count : ranks) - 1;
    return last > first ? label("%d-%d", first, last) : label("%d", first);
}

void traffic_map_draw(FILE *out, const char *title, const TrafficMap *map)
{
    const double left = 68, top = 36, side = 320, cell = side / map->size, palest = 0.12;
    double most = 0, least = INFINITY;
    for (int i = 0; i < map->size * map->size; i++) {
        most = fmax(most, map->bytes[i]);
        least = map->bytes[i] > 0 ? fmin(least, map->bytes[i]) : least;
    }
    // Shades are logarithmic, since flows differ by orders of magnitude.
    double span = fmax(log(most / least), log(10));
    canvas_open(out, title, top + side + 44, false);
    canvas_box(out, left, top, side, side, "currentColor", 0.05, NULL);
    for (int from = 0; from < map->size; from++)
        for (int to = 0; to < map->size; to++) {
            double bytes = map->bytes[from * map->size + to];
            if (!(bytes > 0))
                continue;
            char *hover = text_format(
                "%s to %s: %s",
                ranks_label(from * map->ranks_per_cell, map->ranks_per_cell, map->ranks).text,
                ranks_label(to * map->ranks_per_cell, map->ranks_per_cell, map->ranks).text,
                label_bytes(bytes).text);
            canvas_box(out, left + to * cell, top + from * cell, cell, cell, series_colour(0),
                       1 - (1 - palest) * log(most / bytes) / span, hover);
            free(hover);
        }
    for (int i = 0; i < map->size; i += (map->size + 7) / 8) {
        canvas_text(out, left + (i + 0.5) * cell, top + side + 17, "middle",
                    label("%d", i * map->ranks_per_cell).text);
        canvas_text(out, left - 6, top + (i + 0.5) * cell + 4, "end",
                    label("%d", i * map->ranks_per_cell).text);
    }
    canvas_text(out, left + side / 2, top + side + 36, "middle", "to rank");
    canvas_side_title(out, top + side / 2, "from rank");
    for (int shade = 0; shade < SHADES; shade++) {
        double share = (double)shade / (SHADES - 1);
        canvas_box(out, left + side + 20, top + 22 * shade, 16, 22, series_colour(0),
                   1 - (1 - palest) * share, NULL);
        canvas_text(out, left + side + 42, top + 22 * shade + 15, "start",
                    label_bytes(most / exp(share * span)).text);
    }
    canvas_close(
        out,
        map->ranks_per_cell > 1
            ? label("A cell sums %d x %d ranks.", map->ranks_per_cell, map->ranks_per_cell).text
            : NULL);
}

typedef struct {
    const Ruler *ruler;
    double y, height, slice; // the last in the ruler's unit
    Label ranks;
} Strip;

// A share is a box of that height, and runs of equal shares are one box.
static void draw_strip(FILE *out, const Strip *strip, const double *shares, int slices, int colour)
{
    static const char *const WHAT[] = {"computing", "in MPI", "a panel in flight"};
    for (int first = 0, end; first < slices; first = end) {
        double share =
            colour == COMPUTING ? isfinite(shares[first]) : round(10 * shares[first]) / 10;
        for (end = first + 1;
             end < slices &&
             (colour == COMPUTING ? isfinite(shares[end]) : round(10 * shares[end]) / 10) == share;)
            end++;
        if (!(share > 0))
            continue;
        double x = ruler_place(strip->ruler, first * strip->slice);
        char *hover =
            colour == COMPUTING
                ? text_format("rank %s: computing", strip->ranks.text)
                : text_format("rank %s, %.3g to %.3g: %.0f%% %s", strip->ranks.text,
                              first * strip->slice, end * strip->slice, 100 * share, WHAT[colour]);
        canvas_box(out, x, strip->y, ruler_place(strip->ruler, end * strip->slice) - x,
                   strip->height * share, series_colour(colour), 1, hover);
        free(hover);
    }
}

void timeline_draw(FILE *out, const char *title, const Timeline *timeline)
{
    static const char *const NAMES[] = {"computing", "in MPI, or waiting", "panel in flight"};
    const double left = timeline->ranks_per_row > 1 ? 104 : 56, top = LEGEND_TOP + 16,
                 pitch = fmax(16, fmin(40, 320.0 / timeline->rows));
    double bottom = top + timeline->rows * pitch, factor = timeline->seconds < 1 ? 1e3 : 1;
    bool transfers = false;
    for (int i = 0; i < timeline->rows * timeline->slices; i++)
        transfers |= timeline->transfer[i] > 0;
    Ruler ruler =
        ruler_make(SCALE_LINEAR, 0, timeline->seconds * factor, left, CANVAS_WIDTH + RIGHT_EDGE);
    Legend legend = {0, LEGEND_TOP};
    ruler.high = timeline->seconds * factor;
    canvas_open(out, title, bottom + 44, true);
    for (int colour = 0; colour <= (transfers ? IN_FLIGHT : IN_MPI); colour++) {
        Legend symbol = legend_add(out, &legend, NAMES[colour]);
        canvas_box(out, symbol.x - 6, symbol.y - 6, 12, 12, series_colour(colour), 1, NULL);
    }
    canvas_x_axis(out, &ruler, bottom, top, factor > 1 ? "time (ms)" : "time (s)");
    canvas_side_title(out, (top + bottom) / 2, "rank");
    for (int row = 0; row < timeline->rows; row++) {
        Strip strip = {
            &ruler, top + row * pitch, (transfers ? 0.58 : 0.85) * pitch,
            ruler.high / timeline->slices,
            ranks_label(row * timeline->ranks_per_row, timeline->ranks_per_row, timeline->ranks)};
        size_t offset = (size_t)row * (size_t)timeline->slices;
        canvas_text(out, left - 6, strip.y + 0.42 * pitch + 4, "end", strip.ranks.text);
        draw_strip(out, &strip, timeline->mpi + offset, timeline->slices, COMPUTING);
        draw_strip(out, &strip, timeline->mpi + offset, timeline->slices, IN_MPI);
        strip.y += strip.height;
        strip.height = 0.27 * pitch;
        draw_strip(out, &strip, timeline->transfer + offset, timeline->slices, IN_FLIGHT);
    }
    canvas_close(out, transfers
                          ? "A panel in flight beneath computing is communication that was hidden."
                          : NULL);
}
