#include "instrument/text/study_text.h"

#include <math.h>

#include "instrument/base/json.h"
#include "instrument/base/statistics.h"
#include "instrument/text/text_report.h"

// Points of one size share a baseline, so their speedups rank them. Earlier releases stored these
// too, though they named only one point.
json_t *study_fastest_points(const json_t *study)
{
    json_t *by_size = json_object();
    FOR_EACH (row, get(study, "points")) {
        Label key = label("%lld %.24s", (long long)get_count(row, "size"), get_text(row, "study"));
        if (!json_is_true(get(row, "oversubscribed")) &&
            get_figure(row, "speedup") >
                fmax(0, get_figure(json_object_get(by_size, key.text), "speedup")))
            json_object_set(by_size, key.text, row);
    }
    json_t *points = members_of(by_size);
    json_decref(by_size);
    sort_by_figure(points, "size", false);
    return points;
}

bool study_has_sizes(const json_t *study)
{
    Tally sizes = tally_of(get(study, "points"), "size");
    return sizes.max > sizes.min;
}

Label study_for_size(const json_t *study, const json_t *point)
{
    return study_has_sizes(study) ? label(" for size %.0f", get_figure(point, "size"))
                                  : label("%s", "");
}

const char *study_settings_file(const json_t *study, const json_t *point)
{
    FOR_EACH (entry, get(study, "best_by_size"))
        if (text_is(entry, "name", get_text(point, "name")))
            return get_text(entry, "file");
    return !get(study, "command") && text_is(study, "best", get_text(point, "name")) ? "best.ini"
                                                                                     : "";
}

static Label or_dash(const json_t *row, const char *key, Label text)
{
    return isnan(get_figure(row, key)) ? label("-") : text;
}

static Label share(const json_t *row, const char *key)
{
    return or_dash(row, key, label_percent(get_figure(row, key)));
}

static void print_row(FILE *out, const json_t *row, int name_width)
{
    print_line(out, "%-*s %8s %7lld %-10s %9s %7s %8s %7s %10s %6s%s", name_width,
               get_text(row, "name"),
               or_dash(row, "rows",
                       label("%.0fx%.0fx%.0f", get_figure(row, "rows"), get_figure(row, "cols"),
                             get_figure(row, "layers")))
                   .text,
               (long long)get_count(row, "threads"), get_text(row, "status"),
               or_dash(row, "seconds", label_seconds(get_figure(row, "seconds"))).text,
               share(row, "spread").text,
               or_dash(row, "gflops", label_number(get_figure(row, "gflops"), 4)).text,
               or_dash(row, "speedup", label_fixed(get_figure(row, "speedup"), 2)).text,
               or_dash(row, "efficiency", label_fixed(get_figure(row, "efficiency"), 2)).text,
               share(row, "mpi_share").text,
               json_is_true(get(row, "oversubscribed")) ? "  oversubscribed" : "");
}

static void print_fastest(FILE *out, const json_t *study)
{
    json_t *fastest = study_fastest_points(study);
    FOR_EACH (row, fastest) {
        const char *name = get_text(row, "name"), *file = study_settings_file(study, row);
        Label size = study_for_size(study, row);
        if (file[0])
            print_line(out, "Fastest: %s%s, whose settings are in %s/%s", name, size.text,
                       get_text(study, "config.sweep.directory"), file);
        else
            print_line(out, "Fastest: %s%s", name, size.text);
    }
    json_decref(fastest);
}

void print_study(FILE *out, const json_t *study)
{
    size_t width = 5;
    FOR_EACH (row, get(study, "points"))
        width = (size_t)fmin(80, fmax((double)width, (double)json_string_length(get(row, "name"))));
    print_line(out, "%-*s %8s %7s %-10s %9s %7s %8s %7s %10s %6s", (int)width, "Point", "Grid",
               "Threads", "Status", "Median", "Spread", "GFlop/s", "Speedup", "Efficiency", "MPI");
    FOR_EACH (row, get(study, "points"))
        print_row(out, row, (int)width);
    fputc('\n', out);
    FOR_EACH (reason, get(study, "skipped"))
        print_line(out, "Skipped %s", text_of(reason));
    FOR_EACH (row, get(study, "points")) {
        if (get_text(row, "reason")[0])
            print_line(out, "%s, %s: %s", get_text(row, "name"), get_text(row, "status"),
                       get_text(row, "reason"));
        if (text_is(row, "baseline", get_text(row, "name")))
            print_line(
                out,
                "Baseline: %s. Speedup is the ratio of rates, and efficiency is that per core.",
                get_text(row, "name"));
    }
    FOR_EACH (call, get(study, "growth"))
        if (call_index < 3)
            print_line(out, "Grows with scale: %s, from %s a rank at %s to %s at %s, most in %s",
                       get_text(call, "call"),
                       label_seconds(get_figure(call, "baseline_seconds")).text,
                       get_text(call, "baseline"), label_seconds(get_figure(call, "seconds")).text,
                       get_text(call, "point"), get_text(call, "where"));
    print_fastest(out, study);
}
