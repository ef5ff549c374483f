// The short tables that follow the summary: libraries, calls, sites, functions, files, states.
#include "instrument/text/text_report.h"

#include <stdlib.h>

#include "instrument/base/json.h"
#include "instrument/base/text.h"
#include "instrument/record/library_views.h"
#include "instrument/record/source_views.h"

enum { FIRST_ROWS = 6, FULL_ROWS = 100 };

typedef struct {
    FILE *out;
    size_t most_rows;
    double least_seconds;
} Listing;

static Label seconds_in(const json_t *row, const char *key)
{
    return json_is_number(get(row, key)) ? label_seconds(get_figure(row, key)) : label("n/a");
}

static void print_rows(const Listing *listing, const char *title, const char *columns, json_t *rows,
                       void (*print)(FILE *out, const json_t *row))
{
    FOR_EACH (row, rows) {
        if (row_index >= listing->most_rows || get_figure(row, "seconds") < listing->least_seconds)
            break;
        if (row_index == 0)
            fprintf(listing->out, "\n%s\n%s\n", title, columns);
        print(listing->out, row);
    }
    json_decref(rows);
}

static void print_call(FILE *out, const json_t *row)
{
    print_line(out, "  %-22s %10.0f %9s %6.1f %9s %9s %9s (%lld)", get_text(row, "call"),
               get_figure(row, "calls"), seconds_in(row, "seconds").text,
               get_figure(row, "percent_wall"), seconds_in(row, "wait_seconds").text,
               seconds_in(row, "min_rank_seconds").text, seconds_in(row, "max_rank_seconds").text,
               (long long)get_count(row, "max_rank"));
}

static void print_site(FILE *out, const json_t *row)
{
    print_line(out, "  %-22s %10.0f %9s %9s  %s", get_text(row, "call"), get_figure(row, "calls"),
               seconds_in(row, "seconds").text, seconds_in(row, "wait_seconds").text,
               get_text(row, "where"));
}

static void print_function(FILE *out, const json_t *row)
{
    print_line(out, "  %9s %6s  %s", seconds_in(row, "seconds").text,
               label_percent(get_figure(row, "share")).text, get_text(row, "where"));
}

static void print_library(FILE *out, const json_t *row)
{
    print_line(out, "  %9s %6s %9s  %-7s  %s", seconds_in(row, "seconds").text,
               label_percent(get_figure(row, "share")).text, seconds_in(row, "mpi_seconds").text,
               get_text(row, "drop_in"), get_text(row, "where"));
}

static void print_libraries(const Listing *listing, const json_t *record)
{
    char *note = libraries_note(record);
    print_rows(
        listing, "Libraries (time under each function that the program called, summed over ranks)",
        "       Time  Share    In MPI  Drop-in  Function", view_libraries(record), print_library);
    if (note)
        print_line(listing->out, "  %s", note);
    free(note);
}

static void print_file_use(FILE *out, const json_t *row)
{
    bool moves = json_is_number(get(row, "bytes_per_second"));
    print_line(out, "  %-22s %10.0f %9s %9s %11s",
               label("%.10s %.10s", get_text(row, "interface"), get_text(row, "operation")).text,
               get_figure(row, "calls"), seconds_in(row, "seconds").text,
               moves ? label_bytes(get_figure(row, "bytes")).text : "-",
               moves ? label("%.20s/s", label_bytes(get_figure(row, "bytes_per_second")).text).text
                     : "-");
}

static void print_system_site(FILE *out, const json_t *row)
{
    print_line(out, "  %-22s %10.0f %9s %9s  %s", get_text(row, "call"), get_figure(row, "calls"),
               seconds_in(row, "seconds").text,
               get_figure(row, "bytes") > 0 ? label_bytes(get_figure(row, "bytes")).text : "-",
               get_text(row, "where"));
}

static void print_state(FILE *out, const json_t *row)
{
    print_line(out, "  %-12s %9s  %s", get_text(row, "ranks"), seconds_in(row, "seconds").text,
               get_text(row, "doing"));
}

void print_source_tables(FILE *out, const json_t *record)
{
    bool full = text_is(record, "config.output.profile", "full");
    double wall = get_figure(record, "summary.wall_seconds");
    Listing all = {out, full ? FULL_ROWS : FIRST_ROWS, 0}, notable = all;
    notable.least_seconds = full ? 0 : 0.01 * wall * get_figure(record, "machine.ranks");
    print_libraries(&notable, record);
    print_rows(&all,
               get(record, "unfinished") ? "MPI calls that had returned (summed over ranks)"
                                         : "MPI calls (summed over ranks)",
               "  Call                        Calls      Time  %Wall   Waiting     Least      Most "
               "(rank)",
               json_incref(get(record, "profile.calls")), print_call);
    print_rows(&all, "Call sites, with their callers",
               "  Call                        Calls      Time   Waiting  Where",
               view_stacks(get(record, "profile.sites")), print_site);
    if (lines_note(record))
        print_line(out, "  %s", lines_note(record));
    print_rows(&notable, "Hot functions (CPU time outside MPI, summed over threads and ranks)",
               "       Time  Share  Function, and its hottest line", view_functions(record),
               print_function);
    if (get_text(record, "summary.sampling_note")[0])
        print_line(out, "  Hot functions are unavailable: %s",
                   get_text(record, "summary.sampling_note"));
    print_rows(&all, "Files (summed over ranks)",
               "  Operation                   Calls      Time     Bytes        Rate",
               json_incref(get(record, "profile.io")), print_file_use);
    print_rows(&notable, "File calls and sleeps outside MPI",
               "  Call                        Calls      Time     Bytes  Where",
               view_stacks(get(record, "profile.system_sites")), print_system_site);
    if (get(record, "unfinished")) {
        all.most_rows = full ? FULL_ROWS : 4 * FIRST_ROWS;
        print_rows(&all, "Where the ranks were", "  Ranks            Since  State",
                   view_states(record), print_state);
        print_line(out, "  The job is unfinished: %s.", get_text(record, "unfinished.reason"));
    }
    fputc('\n', out);
}
