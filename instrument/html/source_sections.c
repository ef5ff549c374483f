// Calls, their sites, hot functions, files and memory; and where an unfinished job's ranks were.
#include "instrument/html/sections.h"

#include <math.h>

#include "instrument/record/source_views.h"

enum { MOST_ROWS = 100 };

// It takes `rows` over.
static void write_table(FILE *out, const char *title, json_t *rows, const Field *columns, int count)
{
    if (json_array_size(rows) > 0)
        html_table(out, title, rows, columns, count, MOST_ROWS);
    json_decref(rows);
}

void html_last_states(FILE *out, const json_t *record)
{
    static const Field COLUMNS[] = {
        {"Ranks", "ranks", AS_TEXT}, {"Since", "seconds", AS_SECONDS}, {"State", "doing", AS_TEXT}};
    if (!get(record, "unfinished"))
        return;
    section_open(out, "Where the ranks were");
    html_element(out, "p class=\"wide\"", "The job is unfinished: %s.",
                 get_text(record, "unfinished.reason"));
    write_table(out, "Their last calls", view_states(record), COLUMNS, COUNT_OF(COLUMNS));
    section_close(out);
}

static void write_calls(FILE *out, const json_t *record)
{
    static const Field CALLS[] = {{"Call", "call", AS_TEXT},
                                  {"Calls", "calls", AS_WHOLE},
                                  {"Time", "seconds", AS_SECONDS},
                                  {"%Wall", "percent_wall", AS_FIXED},
                                  {"Waiting", "wait_seconds", AS_SECONDS},
                                  {"Least on a rank", "min_rank_seconds", AS_SECONDS},
                                  {"Most", "max_rank_seconds", AS_SECONDS},
                                  {"on rank", "max_rank", AS_WHOLE}};
    static const Field SITES[] = {{"Call", "call", AS_TEXT},
                                  {"Calls", "calls", AS_WHOLE},
                                  {"Time", "seconds", AS_SECONDS},
                                  {"Waiting", "wait_seconds", AS_SECONDS},
                                  {"Where", "where", AS_TEXT}};
    if (json_array_size(get(record, "profile.calls")) == 0)
        return;
    section_open(out, "MPI calls");
    write_table(out,
                get(record, "unfinished") ? "Those that had returned, summed over ranks"
                                          : "Summed over ranks",
                json_incref(get(record, "profile.calls")), CALLS, COUNT_OF(CALLS));
    write_table(out, "Call sites, with their callers", view_stacks(get(record, "profile.sites")),
                SITES, COUNT_OF(SITES));
    if (lines_note(record))
        html_element(out, "p class=\"note wide\"", "%s", lines_note(record));
    section_close(out);
}

static void write_functions(FILE *out, const json_t *record)
{
    static const Field COLUMNS[] = {{"Function, and its hottest line", "where", AS_TEXT},
                                    {"Time", "seconds", AS_SECONDS},
                                    {"Share", "share", AS_SHARE},
                                    {"Outside parallel regions", "serial_seconds", AS_SECONDS},
                                    {"Object", "object", AS_TEXT}};
    const char *title = "CPU time outside MPI, summed over threads and ranks",
               *note = get_text(record, "summary.sampling_note");
    section_open(out, "Hot functions");
    if (json_array_size(get(record, "profile.functions")) == 0)
        html_no_data(out, title, note[0] ? note : "no sample fell outside MPI");
    write_table(out, title, view_functions(record), COLUMNS, COUNT_OF(COLUMNS));
    section_close(out);
}

static void draw_memory(FILE *out, const json_t *record)
{
    const json_t *ranks = get(record, "profile.ranks");
    size_t largest = (size_t)get_count(record, "summary.peak_memory_rank");
    Chart chart = {CHART_LINES, "Resident memory over time", "time (s)", "MB",
                   .empty_reason = "it was not measured"};
    for (size_t i = 0; i < (largest > 0 ? 2 : 1); i++) {
        const json_t *memory = get(json_array_get(ranks, i ? 0 : largest), "memory");
        Label name = i ? label("rank 0") : label("rank %zu, the largest", largest);
        FOR_EACH (bytes, get(memory, "bytes"))
            chart_add(&chart, chart_series(&chart, name.text),
                      (double)bytes_index * get_figure(memory, "slice_seconds"),
                      figure_of(bytes) / 1e6);
    }
    chart_draw(out, &chart);
}

static void write_files_and_memory(FILE *out, const json_t *record)
{
    static const Field USES[] = {
        {"Interface", "interface", AS_TEXT}, {"Operation", "operation", AS_TEXT},
        {"Calls", "calls", AS_WHOLE},        {"Time", "seconds", AS_SECONDS},
        {"Bytes", "bytes", AS_BYTES},        {"Rate", "bytes_per_second", AS_RATE}};
    static const Field SITES[] = {{"Call", "call", AS_TEXT},
                                  {"Calls", "calls", AS_WHOLE},
                                  {"Time", "seconds", AS_SECONDS},
                                  {"Bytes", "bytes", AS_BYTES},
                                  {"Where", "where", AS_TEXT}};
    section_open(out, "Files, sleeps and memory");
    html_element(out, "p class=\"wide\"",
                 "A rank spent a mean of %s on files, and another %s off the CPU outside MPI.",
                 label_seconds(get_figure(record, "summary.io_seconds")).text,
                 label_seconds(get_figure(record, "summary.off_cpu_seconds")).text);
    write_table(out, "Files, summed over ranks", json_incref(get(record, "profile.io")), USES,
                COUNT_OF(USES));
    write_table(out, "File calls and sleeps outside MPI",
                view_stacks(get(record, "profile.system_sites")), SITES, COUNT_OF(SITES));
    draw_memory(out, record);
    section_close(out);
}

void html_source_sections(FILE *out, const json_t *record)
{
    write_calls(out, record);
    if (!json_is_array(get(record, "profile.sites")))
        return;
    write_functions(out, record);
    write_files_and_memory(out, record);
}
