// The drop-in's report.
#include "instrument/text/text_report.h"

#include <math.h>

#include "instrument/base/json.h"
#include "instrument/base/text.h"

enum { MOST_ROUTINES = 16, MOST_SHAPES = 40 };
// Of the time in all of the routines. A row with less is left to the record.
static const double LEAST_SHARE = 0.005;

static Label percent(double part, double whole)
{
    return isfinite(part / whole) ? label("%.1f%%", 100 * part / whole) : label("unavailable");
}

static void print_routine(FILE *out, const json_t *row, const char *indent, double wall)
{
    double seconds = get_figure(row, "seconds");
    print_line(
        out, "%-12s %9lld %10s %13s %14s", label("%s%s", indent, get_text(row, "routine")).text,
        (long long)get_count(row, "calls"), label_seconds(seconds).text,
        percent(seconds, wall).text, percent(get_figure(row, "gridmul_seconds"), seconds).text);
}

void print_pgemm_routines(FILE *out, const json_t *record)
{
    const json_t *rows = get(record, "called_by_program");
    double wall = get_figure(record, "wall_seconds"), ours = get_figure(record, "handled_seconds"),
           theirs = get_figure(record, "forwarded_seconds");
    size_t printed = 0, shown = 0;
    print_line(
        out,
        "On rank 0, gridmul ran %lld calls in %s, and ScaLAPACK %lld in %s; the wall time is %s",
        (long long)get_count(record, "handled"), label_seconds(ours).text,
        (long long)get_count(record, "forwarded"), label_seconds(theirs).text,
        label_seconds(wall).text);
    if (json_array_size(rows) > 0)
        print_line(out, "%-12s %9s %10s %13s %14s", "routine", "calls", "time", "of wall time",
                   "run by gridmul");
    FOR_EACH (row, rows) {
        if (printed >= MOST_ROUTINES || get_figure(row, "seconds") < LEAST_SHARE * (ours + theirs))
            break;
        print_routine(out, row, "", wall);
        printed++;
        shown++;
        FOR_EACH (inner, get(row, "beneath"))
            if (printed < MOST_ROUTINES &&
                get_figure(inner, "seconds") >= LEAST_SHARE * (ours + theirs)) {
                print_routine(out, inner, "  ", wall);
                printed++;
            }
    }
    if (shown < json_array_size(rows))
        print_line(out, "and %zu more that took less time, which the record lists",
                   json_array_size(rows) - shown);
}

Label shape_options(const json_t *shape)
{
    return label("%.1s%.1s%.1s%.1s", get_text(shape, "side"), get_text(shape, "uplo"),
                 get_text(shape, "transa"), get_text(shape, "transb"));
}

void print_pgemm(FILE *out, const json_t *record)
{
    const json_t *shapes = get(record, "shapes");
    print_pgemm_routines(out, record);
    if (json_array_size(shapes) > 0)
        print_line(out, "\n%-13s %8s %8s %8s %8s %10s %11s  %s", "routine", "m", "n", "k", "calls",
                   "time", "GFlop/s", "ran by");
    FOR_EACH (shape, shapes)
        if (shape_index < MOST_SHAPES)
            print_line(out, "%-8s %-4s %8lld %8lld %8lld %8lld %10s %11s  %s%s",
                       get_text(shape, "routine"), shape_options(shape).text,
                       (long long)get_count(shape, "m"), (long long)get_count(shape, "n"),
                       (long long)get_count(shape, "k"), (long long)get_count(shape, "calls"),
                       label_seconds(get_figure(shape, "seconds")).text,
                       label_number(get_figure(shape, "gflops"), 4).text,
                       text_is(shape, "ran_by", "gridmul") ? "gridmul" : "ScaLAPACK: ",
                       get_text(shape, "reason"));
    if (json_array_size(shapes) > MOST_SHAPES)
        print_line(out, "and %zu shapes that took less time, which the record lists",
                   json_array_size(shapes) - MOST_SHAPES);
}

void print_gains(FILE *out, const json_t *gains)
{
    print_line(out, "%-12s %9s %10s %12s %11s", "routine", "calls", "ScaLAPACK", "with gridmul",
               "gain");
    FOR_EACH (row, get(gains, "routines"))
        print_line(out, "%-12s %9lld %10s %12s %11s%s%s",
                   label("%s%.20s", text_is(row, "caller", "the program") ? "" : "  ",
                         get_text(row, "routine"))
                       .text,
                   (long long)get_count(row, "calls"),
                   label_seconds(get_figure(row, "baseline_seconds")).text,
                   label_seconds(get_figure(row, "seconds")).text,
                   label_fixed(get_figure(row, "gain"), 2).text,
                   get_text(row, "note")[0] ? "  " : "", get_text(row, "note"));
    FOR_EACH (finding, get(gains, "findings"))
        print_line(out, "%s", text_of(finding));
}
