#include "instrument/text/text_report.h"

#include <math.h>

#include "instrument/base/json.h"
#include "instrument/base/text.h"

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
    if (get_text(study, "best")[0] && get(study, "command"))
        print_line(out, "Fastest: %s", get_text(study, "best"));
    else if (get_text(study, "best")[0])
        print_line(out, "Fastest: %s, whose settings are in %s/best.ini", get_text(study, "best"),
                   get_text(study, "config.sweep.directory"));
}
