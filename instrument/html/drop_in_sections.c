// The drop-in's report, and what it gained between two runs.
#include "instrument/html/sections.h"

#include "instrument/text/text_report.h"

enum { MOST_ROWS = 400, ROUTINES_DRAWN = 12 };

static void add_call(json_t *rows, const json_t *record, json_t *call, const char *caller)
{
    json_t *row = append_object(rows);
    json_object_update(row, call);
    put_text(row, "caller", caller);
    put_figure(row, "share", get_figure(call, "seconds") / get_figure(record, "wall_seconds"));
    put_figure(row, "taken", get_figure(call, "gridmul_seconds") / get_figure(call, "seconds"));
}

static void write_routines(FILE *out, const json_t *record)
{
    static const Field COLUMNS[] = {{"Routine", "routine", AS_TEXT},
                                    {"Called by", "caller", AS_TEXT},
                                    {"Calls", "calls", AS_WHOLE},
                                    {"Time", "seconds", AS_SECONDS},
                                    {"Of the wall time", "share", AS_SHARE},
                                    {"Run by gridmul", "taken", AS_SHARE}};
    Chart chart = {CHART_BARS, "The program's calls, on rank 0", "routine", "time (s)",
                   .empty_reason = "the program called none of the drop-in's routines"};
    json_t *rows = json_array();
    FOR_EACH (call, get(record, "called_by_program")) {
        double ours = get_figure(call, "gridmul_seconds");
        add_call(rows, record, call, "the program");
        FOR_EACH (inner, get(call, "beneath"))
            add_call(rows, record, inner, get_text(call, "routine"));
        if (call_index >= ROUTINES_DRAWN)
            continue;
        int category = chart_category(&chart, get_text(call, "routine"));
        chart_add(&chart, chart_series(&chart, "gridmul"), category, ours);
        chart_add(&chart, chart_series(&chart, "ScaLAPACK"), category,
                  get_figure(call, "seconds") - ours);
    }
    section_open(out, "Routines");
    chart_draw(out, &chart);
    if (json_array_size(rows) > 0)
        html_table(out, "A routine's time includes that of those it calls", rows, COLUMNS,
                   COUNT_OF(COLUMNS), MOST_ROWS);
    section_close(out);
    json_decref(rows);
}

static void write_shapes(FILE *out, const json_t *record)
{
    static const Field COLUMNS[] = {{"Routine", "routine", AS_TEXT},
                                    {"Options", "options", AS_TEXT},
                                    {"m", "m", AS_WHOLE},
                                    {"n", "n", AS_WHOLE},
                                    {"k", "k", AS_WHOLE},
                                    {"Calls", "calls", AS_WHOLE},
                                    {"Time", "seconds", AS_SECONDS},
                                    {"GFlop/s", "gflops", AS_NUMBER},
                                    {"Run by", "ran_by", AS_TEXT},
                                    {"Why", "reason", AS_TEXT}};
    json_t *rows = json_deep_copy(get(record, "shapes"));
    FOR_EACH (row, rows) {
        put_text(row, "options", shape_options(row).text);
        put_text(row, "ran_by", text_is(row, "ran_by", "gridmul") ? "gridmul" : "ScaLAPACK");
        put(row, "reason", text_json(get_text(row, "reason")));
    }
    if (json_array_size(rows) > 0) {
        section_open(out, "Calls by shape");
        html_table(out, "On rank 0; a heading sorts", rows, COLUMNS, COUNT_OF(COLUMNS), MOST_ROWS);
        section_close(out);
    }
    json_decref(rows);
}

void html_drop_in(FILE *out, const json_t *record)
{
    static const Field FIELDS[] = {{"Wall time", "wall_seconds", AS_SECONDS},
                                   {"Time in gridmul", "handled_seconds", AS_SECONDS},
                                   {"Time left to ScaLAPACK", "forwarded_seconds", AS_SECONDS},
                                   {"Calls run by gridmul", "handled", AS_WHOLE},
                                   {"Calls left to ScaLAPACK", "forwarded", AS_WHOLE}};
    double wall = get_figure(record, "wall_seconds");
    html_element(out, "p class=\"verdict\"",
                 "On rank 0, gridmul ran for %s of the wall time, and the calls that it left to "
                 "ScaLAPACK for %s.",
                 label_percent(get_figure(record, "handled_seconds") / wall).text,
                 label_percent(get_figure(record, "forwarded_seconds") / wall).text);
    html_element(out, "p",
                 "To see what that gained, run the program again with GRIDMUL_PGEMM=off, and give "
                 "both reports to gridmul compare.");
    html_headlines(out, record, FIELDS, COUNT_OF(FIELDS));
    write_routines(out, record);
    write_shapes(out, record);
}

void html_gains(FILE *out, const json_t *gains)
{
    static const Field FIELDS[] = {{"Without the drop-in", "baseline_seconds", AS_SECONDS},
                                   {"With it", "seconds", AS_SECONDS},
                                   {"Gain", "gain", AS_FIXED}};
    static const Field COLUMNS[] = {{"Routine", "routine", AS_TEXT},
                                    {"Called by", "caller", AS_TEXT},
                                    {"Calls", "calls", AS_WHOLE},
                                    {"ScaLAPACK", "baseline_seconds", AS_SECONDS},
                                    {"With gridmul", "seconds", AS_SECONDS},
                                    {"Gain", "gain", AS_FIXED},
                                    {"Note", "note", AS_TEXT}};
    Chart chart = {CHART_BARS, "Gain by routine", "routine", "ScaLAPACK's time over gridmul's",
                   .empty_reason = "gridmul ran no routine that both runs called as often"};
    FOR_EACH (finding, get(gains, "findings"))
        html_element(
            out,
            (finding_index == 0 ? get_figure(gains, "gain") < 1 : get_text(gains, "skip")[0])
                ? "p class=\"verdict poor\""
                : "p class=\"verdict\"",
            "%s", text_of(finding));
    html_headlines(out, gains, FIELDS, COUNT_OF(FIELDS));
    FOR_EACH (row, get(gains, "routines"))
        if (row_index < ROUTINES_DRAWN && !get_text(row, "note")[0] &&
            text_is(row, "caller", "the program"))
            chart_add(&chart, chart_series(&chart, ""),
                      chart_category(&chart, get_text(row, "routine")), get_figure(row, "gain"));
    section_open(out, "Routines");
    chart_draw(out, &chart);
    html_table(out, "On rank 0. A routine's time includes that of those it calls",
               get(gains, "routines"), COLUMNS, COUNT_OF(COLUMNS), MOST_ROWS);
    section_close(out);
}
