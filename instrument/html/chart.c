#include "instrument/html/chart.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "instrument/base/memory.h"

static int add_series(Chart *chart, const char *name, int role)
{
    int coloured = 0;
    for (int series = 0; series < chart->series_count; series++) {
        if (strcmp(chart->series[series].name.text, label("%s", name).text) == 0)
            return series;
        coloured += chart->series[series].role == SERIES_DATA;
    }
    if (role == SERIES_DATA &&
        coloured == (chart->kind == CHART_LINES ? MOST_LINES : MOST_SERIES)) {
        chart->crowded = true;
        return -1;
    }
    chart->series[chart->series_count].name = label("%s", name);
    chart->series[chart->series_count].role = role;
    chart->series[chart->series_count].colour = coloured;
    return chart->series_count++;
}

int chart_series(Chart *chart, const char *name)
{
    return add_series(chart, name, SERIES_DATA);
}

int chart_series_in(Chart *chart, const char *name, int colour)
{
    int series = chart_series(chart, name);
    if (series >= 0)
        chart->series[series].colour = colour;
    return series;
}

int chart_ideal(Chart *chart)
{
    return add_series(chart, "ideal", SERIES_IDEAL);
}

int chart_failures(Chart *chart)
{
    return add_series(chart, "failed", SERIES_FAILED);
}

int chart_category(Chart *chart, const char *name)
{
    for (int category = 0; category < chart->category_count; category++)
        if (strcmp(chart->categories[category].text, label("%s", name).text) == 0)
            return category;
    chart->categories =
        reallocate(chart->categories, (size_t)chart->category_count + 1, sizeof(Label));
    chart->categories[chart->category_count] = label("%s", name);
    return chart->category_count++;
}

static bool can_show(Scale scale, double value)
{
    return fabs(value) < 1e30 && (scale >= SCALE_LOG ? value > 1e-30 : value >= 0);
}

void chart_add_spread(Chart *chart, int series, double x, double y, double low, double high)
{
    bool failure = series >= 0 && chart->series[series].role == SERIES_FAILED;
    if (series < 0 || !can_show(SCALE_LINEAR, x) || !(failure || can_show(SCALE_LINEAR, y)))
        return;
    bool off_scale = !can_show(chart->x_scale, x) || !(failure || can_show(chart->y_scale, y));
    if ((chart->datum_count & (chart->datum_count - 1)) == 0)
        chart->data = reallocate(chart->data, 2 * (size_t)chart->datum_count + 1, sizeof(Datum));
    chart->data[chart->datum_count++] = (Datum){.x = x,
                                                .y = failure ? NAN : y,
                                                .low = low,
                                                .high = can_show(chart->y_scale, high) ? high : NAN,
                                                .series = series,
                                                .doubted = chart->doubting && !failure,
                                                .off_scale = off_scale};
    if (chart->doubting && !failure)
        add_series(chart, "oversubscribed", SERIES_DOUBTED);
}

void chart_add(Chart *chart, int series, double x, double y)
{
    chart_add_spread(chart, series, x, y, NAN, NAN);
}

void chart_discard(Chart *chart)
{
    free(chart->data);
    free(chart->categories);
}

Label chart_x_text(const Chart *chart, double x)
{
    if (chart->kind != CHART_LINES)
        return chart->categories[(int)x];
    if (chart->by_bucket)
        return x > 1 ? label("%.44s B", label_bucket(x).text) : label("0 to 1 B");
    if (chart->x_scale == SCALE_BYTES)
        return label_message(x);
    return x == floor(x) ? label_fixed(x, 0) : label_number(x, 4);
}

Label chart_y_text(const Datum *datum)
{
    Label text = label_number(datum->y, 4);
    if (isfinite(datum->high - datum->low))
        text_append(text.text, sizeof text.text, " (%.4g to %.4g)", datum->low, datum->high);
    if (datum->doubted)
        text_append(text.text, sizeof text.text, ", oversubscribed");
    return text;
}
