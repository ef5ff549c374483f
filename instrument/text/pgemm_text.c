// The drop-in's report.
#include "instrument/text/text_report.h"

#include "instrument/base/json.h"
#include "instrument/base/text.h"

void print_pgemm(FILE *out, const json_t *record)
{
    enum { MOST_ROWS = 15 };
    const json_t *shapes = get(record, "shapes");
    print_line(out, "p?gemm on rank 0: gridmul ran %lld calls in %s, and ScaLAPACK %lld in %s",
               (long long)get_count(record, "handled"),
               label_seconds(get_figure(record, "handled_seconds")).text,
               (long long)get_count(record, "forwarded"),
               label_seconds(get_figure(record, "forwarded_seconds")).text);
    if (json_array_size(shapes) > 0)
        print_line(out, "%-10s %8s %8s %8s %8s %10s %11s  %s", "routine", "m", "n", "k", "calls",
                   "time", "GFlop/s", "ran by");
    FOR_EACH (shape, shapes)
        if (shape_index < MOST_ROWS)
            print_line(out, "%-6s %.1s %.1s %8lld %8lld %8lld %8lld %10s %11s  %s%s",
                       get_text(shape, "routine"), get_text(shape, "transa"),
                       get_text(shape, "transb"), (long long)get_count(shape, "m"),
                       (long long)get_count(shape, "n"), (long long)get_count(shape, "k"),
                       (long long)get_count(shape, "calls"),
                       label_seconds(get_figure(shape, "seconds")).text,
                       label_number(get_figure(shape, "gflops"), 4).text,
                       text_is(shape, "ran_by", "gridmul") ? "gridmul" : "ScaLAPACK: ",
                       get_text(shape, "reason"));
    if (json_array_size(shapes) > MOST_ROWS)
        print_line(out, "and %zu shapes that took less time, which the record lists",
                   json_array_size(shapes) - MOST_ROWS);
}
