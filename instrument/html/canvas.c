#include "instrument/html/canvas.h"

#include <math.h>
#include <string.h>

enum { TICKS = 4, CHARACTER_WIDTH = 8 };

// Okabe and Ito's palette, which colour-blind readers can tell apart, with grey for black.
const char *series_colour(int index)
{
    static const char *const COLOURS[MOST_SERIES] = {"#0072b2", "#e69f00", "#009e73", "#cc79a7",
                                                     "#56b4e9", "#d55e00", "#c9bc1f", "#8c8c8c"};
    return COLOURS[index % MOST_SERIES];
}

static double base_of(Scale scale)
{
    return scale == SCALE_LOG ? 10 : 2;
}

static double along(Scale scale, double value)
{
    return scale >= SCALE_LOG ? log2(value) / log2(base_of(scale)) : value;
}

Ruler ruler_make(Scale scale, double low, double high, double from, double to)
{
    const double slack = 1e-9;
    low = along(scale, low);
    high = along(scale, high);
    if (!isfinite(high - low))
        low = high = 0;
    if (high - low <= fabs(high) * slack)
        high = low + fmax(1, fabs(low) * slack);
    if (scale >= SCALE_LOG) {
        low = floor(low + slack);
        high = fmax(low + 1, ceil(high - slack));
        return (Ruler){scale, low, high, ceil((high - low) / (TICKS + 1)), from, to};
    }
    double rough = fmax((high - low) / TICKS, 1e-300), power = pow(10, floor(log10(rough))),
           step = 10 * power;
    for (int multiple = 5; multiple >= 1; multiple /= 2)
        step = multiple * power >= rough * (1 - slack) ? multiple * power : step;
    if (scale == SCALE_WHOLE)
        return (Ruler){scale, low, high, fmax(1, step), from, to};
    return (Ruler){
        scale, floor(low / step + slack) * step, ceil(high / step - slack) * step, step, from, to};
}

double ruler_place(const Ruler *ruler, double value)
{
    double share = (along(ruler->scale, value) - ruler->low) / (ruler->high - ruler->low);
    return ruler->from + fmin(1, fmax(0, share)) * (ruler->to - ruler->from);
}

static Label ruler_label(Scale scale, double value)
{
    static const char *const BINARY[] = {"B", "KiB", "MiB", "GiB", "TiB"}, *const DECIMAL[] = {
                                                                               "", "k", "M", "G",
                                                                               "T"};
    int unit = 0;
    if (scale == SCALE_BYTES) {
        for (; value >= 1024 && unit + 1 < COUNT_OF(BINARY); unit++)
            value /= 1024;
        return label("%g %s", value, BINARY[unit]);
    }
    for (bool large = value >= 1e4; large && value >= 1000 && unit + 1 < COUNT_OF(DECIMAL); unit++)
        value /= 1000;
    return label("%s%s", label_number(value, 4).text, DECIMAL[unit]);
}

Label label_message(double bytes)
{
    return bytes > 0 && fmod(log2(bytes), 1) == 0 ? ruler_label(SCALE_BYTES, bytes)
                                                  : label("%.0f B", bytes);
}

void canvas_open(FILE *out, const char *title, double height)
{
    fprintf(
        out,
        "<figure class=\"card\"><svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %.0f\" "
        "role=\"img\" font-family=\"system-ui,sans-serif\" font-size=\"13\" "
        "fill=\"currentColor\" aria-label=\"",
        CANVAS_WIDTH, height);
    html_text(out, title);
    fputs("\">", out);
    html_element(out, "text x=\"4\" y=\"18\" font-size=\"1.05em\" font-weight=\"600\"", "%s",
                 title);
}

void canvas_close(FILE *out, const char *note, const json_t *rows, const Field *columns, int count)
{
    fputs("</svg>", out);
    if (note)
        html_element(out, "p class=\"note\"", "%s", note);
    fputs("<button class=\"save\">Save SVG</button><details><summary>Table</summary>", out);
    html_rows(out, rows, columns, count, SIZE_MAX);
    fputs("</details></figure>\n", out);
}

void canvas_text(FILE *out, double x, double y, const char *anchor, const char *text)
{
    fprintf(out, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">", x, y, anchor);
    html_text(out, text);
    fputs("</text>", out);
}

void canvas_side_title(FILE *out, double y, const char *text)
{
    fputs("<g transform=\"rotate(-90)\">", out);
    canvas_text(out, -y, 13, "middle", text);
    fputs("</g>", out);
}

void canvas_box(FILE *out, double x, double y, double width, double height, const char *colour,
                double opacity, const char *hover)
{
    fprintf(out, "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"%s\"%s>", x, y,
            fmax(0, width), fmax(0, height), colour,
            opacity < 1 ? label(" opacity=\"%.2f\"", opacity).text : "");
    if (hover)
        html_element(out, "title", "%s", hover);
    fputs("</rect>", out);
}

static void draw_ticks(FILE *out, const Ruler *ruler, double near, double far, bool horizontal)
{
    double first =
        ruler->scale == SCALE_WHOLE ? ceil(ruler->low / ruler->step) * ruler->step : ruler->low;
    for (int tick = 0;
         tick <= 2 * TICKS + 2 && first + tick * ruler->step <= ruler->high + ruler->step * 1e-6;
         tick++) {
        double position = first + tick * ruler->step;
        double value = ruler->scale >= SCALE_LOG ? pow(base_of(ruler->scale), position) : position,
               place = ruler_place(ruler, value);
        fprintf(out, "<path d=\"M%.1f %.1f%c%.1f\" stroke=\"currentColor\" opacity=\"%s\"/>",
                horizontal ? place : near, horizontal ? near : place, horizontal ? 'V' : 'H', far,
                position == ruler->low ? ".5" : ".14");
        canvas_text(out, horizontal ? place : near - 6, horizontal ? near + 17 : place + 4,
                    horizontal ? "middle" : "end", ruler_label(ruler->scale, value).text);
    }
}

void canvas_x_axis(FILE *out, const Ruler *ruler, double near, double far, const char *title)
{
    draw_ticks(out, ruler, near, far, true);
    canvas_text(out, (ruler->from + ruler->to) / 2, near + 36, "middle", title);
}

void canvas_y_axis(FILE *out, const Ruler *ruler, double near, double far, const char *title)
{
    draw_ticks(out, ruler, near, far, false);
    canvas_side_title(out, (ruler->from + ruler->to) / 2, title);
}

Legend legend_add(FILE *out, Legend *legend, const char *name)
{
    double width = 30 + CHARACTER_WIDTH * (double)strlen(name);
    if (legend->x > 0 && legend->x + width > CANVAS_WIDTH)
        *legend = (Legend){0, legend->y + LEGEND_LINE};
    Legend symbol = {legend->x + 11, legend->y - 4};
    if (out)
        canvas_text(out, legend->x + 22, legend->y, "start", name);
    legend->x += width;
    return symbol;
}
