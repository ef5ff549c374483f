#include "instrument/html/heat.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "instrument/base/json.h"
#include "instrument/base/memory.h"
#include "instrument/html/shades.h"

enum { COMPUTING = 0, IN_MPI = 1, IN_FLIGHT = 2, MOST_PAIRS_LISTED = 64, MOST_CELLS = 64 };

typedef struct {
    int members, members_per_cell, size;
    double *amounts; // row-major
    json_t *pairs;   // of members
} Cells;

Label ranks_label(int first, int count, int ranks)
{
    int last = (first + count < ranks ? first + count : ranks) - 1;
    return last > first ? label("%d-%d", first, last) : label("%d", first);
}

static Label amount_of(const Matrix *matrix, double bytes)
{
    return matrix->is_rate ? label_rate(bytes) : label_bytes(bytes);
}

static Label members_of_cell(const Cells *cells, int cell)
{
    return ranks_label(cell * cells->members_per_cell, cells->members_per_cell, cells->members);
}

static Cells cells_of(const Matrix *matrix)
{
    int members = (int)fmin(1 << 24, fmax(1, matrix->members)),
        per_cell = (members + MOST_CELLS - 1) / MOST_CELLS,
        size = (members + per_cell - 1) / per_cell;
    Cells cells = {members, per_cell, size, allocate((size_t)size * (size_t)size, sizeof(double)),
                   json_array()};
    FOR_EACH (flow, matrix->flows) {
        double from = get_figure(flow, "from"), to = get_figure(flow, "to"),
               amount = get_figure(flow, matrix->figure);
        if (!(from >= 0 && from < members && to >= 0 && to < members && amount > 0))
            continue;
        double *cell = &cells.amounts[(int)from / per_cell * size + (int)to / per_cell];
        *cell = matrix->is_rate && *cell > 0 ? fmin(*cell, amount) : *cell + amount;
        json_array_append(cells.pairs, flow);
    }
    return cells;
}

static void close_with_pairs(FILE *out, const Matrix *matrix, const Cells *cells)
{
    json_t *pairs = cells->pairs;
    const Field columns[] = {
        {"From", "from", AS_WHOLE},
        {"To", "to", AS_WHOLE},
        {matrix->is_rate ? "Rate" : "Sent", matrix->figure, matrix->is_rate ? AS_RATE : AS_BYTES}};
    char note[160] = "";
    sort_by_figure(pairs, matrix->figure, !matrix->is_rate);
    if (cells->members_per_cell > 1)
        text_append(note, sizeof note, "A cell %s %d x %d %ss. ",
                    matrix->is_rate ? "is the slowest of" : "sums", cells->members_per_cell,
                    cells->members_per_cell, matrix->member);
    if (json_array_size(pairs) > MOST_PAIRS_LISTED)
        text_append(note, sizeof note, "The table has the %d %s of %zu pairs.", MOST_PAIRS_LISTED,
                    matrix->is_rate ? "slowest" : "busiest", json_array_size(pairs));
    while (json_array_size(pairs) > MOST_PAIRS_LISTED)
        json_array_remove(pairs, json_array_size(pairs) - 1);
    canvas_close(out, note[0] ? note : NULL, pairs, columns, COUNT_OF(columns));
}

// Returns where the matrix can start. With no `out` it only measures.
static double draw_legend(FILE *out, const Matrix *matrix, const Shades *shades)
{
    Legend legend = {0, LEGEND_TOP};
    for (const Shade *shade = shades->shade; shade < shades->shade + shades->count; shade++) {
        Label low = amount_of(matrix, shade->low), high = amount_of(matrix, shade->high);
        Label range =
            strcmp(low.text, high.text) == 0 ? low : label("%.20s to %.20s", low.text, high.text);
        Legend symbol = legend_add(out, &legend, range.text);
        if (out)
            canvas_box(out, symbol.x - 6, symbol.y - 6, 12, 12, shade->colour, 1, NULL);
    }
    return legend.y + 14;
}

void matrix_draw(FILE *out, const char *title, const Matrix *matrix)
{
    Cells cells = cells_of(matrix);
    Shades shades = shades_for(cells.amounts, cells.size * cells.size, matrix->is_rate);
    const double left = 68, top = draw_legend(NULL, matrix, &shades), side = 256,
                 cell = side / cells.size;
    canvas_open(out, title, top + side + 44);
    draw_legend(out, matrix, &shades);
    canvas_box(out, left, top, side, side, "currentColor", 0.05, NULL);
    for (int from = 0; from < cells.size; from++)
        for (int to = 0; to < cells.size; to++) {
            double bytes = cells.amounts[from * cells.size + to];
            if (!(bytes > 0))
                continue;
            char *hover =
                text_format("%s to %s: %s", members_of_cell(&cells, from).text,
                            members_of_cell(&cells, to).text, amount_of(matrix, bytes).text);
            canvas_box(out, left + to * cell, top + from * cell, cell, cell,
                       shades_colour(&shades, bytes), 1, hover);
            free(hover);
        }
    int ticks = matrix->members > 100 ? 4 : 8;
    for (int i = 0; i < cells.size; i += (cells.size + ticks - 1) / ticks) {
        Label first = label("%d", i * cells.members_per_cell);
        canvas_text(out, left + (i + 0.5) * cell, top + side + 17, "middle", first.text);
        canvas_text(out, left - 6, top + (i + 0.5) * cell + 4, "end", first.text);
    }
    canvas_text(out, left + side / 2, top + side + 36, "middle",
                label("to %s", matrix->member).text);
    canvas_side_title(out, top + side / 2, label("from %s", matrix->member).text);
    close_with_pairs(out, matrix, &cells);
    json_decref(cells.pairs);
    free(cells.amounts);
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

static double seconds_covered(const Timeline *timeline, const double *shares, bool the_rest)
{
    double sum = 0;
    for (int slice = 0; slice < timeline->slices; slice++)
        sum += fmax(0, the_rest ? 1 - shares[slice] : shares[slice]);
    return sum * timeline->seconds / timeline->slices;
}

void timeline_draw(FILE *out, const char *title, const Timeline *timeline)
{
    static const Field COLUMNS[] = {{"Rank", "ranks", AS_TEXT},
                                    {"Computing, as drawn", "computing", AS_SECONDS},
                                    {"In MPI", "in_mpi", AS_SECONDS},
                                    {"Panel in flight", "in_flight", AS_SECONDS}};
    static const char *const NAMES[] = {"computing", "in MPI", "panel in flight"};
    const double left = timeline->ranks_per_row > 1 ? 96 : 48, top = LEGEND_TOP + 16,
                 pitch = fmax(16, fmin(40, 320.0 / timeline->rows));
    double bottom = top + timeline->rows * pitch, factor = timeline->seconds < 1 ? 1e3 : 1;
    bool transfers = false;
    for (int i = 0; i < timeline->rows * timeline->slices; i++)
        transfers |= timeline->transfer[i] > 0;
    Ruler ruler = ruler_make(SCALE_LINEAR, 0, timeline->seconds * factor, left, RIGHT_EDGE);
    Legend legend = {0, LEGEND_TOP};
    json_t *rows = json_array();
    ruler.high = timeline->seconds * factor;
    canvas_open(out, title, bottom + 44);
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
        json_t *times = append_object(rows);
        put_text(times, "ranks", strip.ranks.text);
        put_figure(times, "in_mpi", seconds_covered(timeline, timeline->mpi + offset, false));
        put_figure(times, "computing", seconds_covered(timeline, timeline->mpi + offset, true));
        put_figure(times, "in_flight",
                   seconds_covered(timeline, timeline->transfer + offset, false));
        strip.y += strip.height;
        strip.height = 0.27 * pitch;
        draw_strip(out, &strip, timeline->transfer + offset, timeline->slices, IN_FLIGHT);
    }
    canvas_close(out,
                 transfers ? "A panel in flight beneath computing is communication that was hidden."
                           : NULL,
                 rows, COLUMNS, COUNT_OF(COLUMNS) - !transfers);
    json_decref(rows);
}
