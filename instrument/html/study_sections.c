#include "instrument/html/sections.h"

#include <stdlib.h>
#include <string.h>

#include "instrument/text/study_text.h"

enum { MOST_ROWS = 10000, MOST_FAILURES = 12 };

static void write_fastest(FILE *out, const json_t *record, const json_t *row)
{
    const char *file = study_settings_file(record, row);
    char text[1024] = "";
    if (get(record, "command"))
        text_append(text, sizeof text, "in %s", label_seconds(get_figure(row, "seconds")).text);
    else
        text_append(text, sizeof text, "on a %s grid, at %s GFlop/s", point_grid(row).text,
                    label_number(get_figure(row, "gflops"), 4).text);
    if (text_is(row, "baseline", get_text(row, "name")))
        text_append(text, sizeof text, ". It is the baseline.");
    else
        text_append(text, sizeof text, " and at %s times the rate of the baseline %s.",
                    label_fixed(get_figure(row, "speedup"), 2).text, get_text(row, "baseline"));
    if (file[0])
        text_append(text, sizeof text, " Its settings are in %s.", file);
    html_element(out, "p class=\"verdict\"", "Fastest: %s%s, %s", get_text(row, "name"),
                 study_for_size(record, row).text, text);
}

static void write_outcome(FILE *out, const json_t *record)
{
    const json_t *growing = json_array_get(get(record, "growth"), 0);
    int failed = 0, pending = 0, crowded = 0, named = 0;
    FOR_EACH (row, get(record, "points")) {
        failed += point_has_failed(row);
        pending += text_is(row, "status", "pending");
        crowded += json_is_true(get(row, "oversubscribed"));
    }
    FOR_EACH (finding, get(record, "comparison"))
        html_element(out, "p class=\"verdict\"", "%s", text_of(finding));
    json_t *fastest = study_fastest_points(record);
    FOR_EACH (row, fastest)
        write_fastest(out, record, row);
    json_decref(fastest);
    if (growing)
        html_element(
            out, "p class=\"verdict poor\"",
            "%s grows most with scale: from %s a rank at %s to %s at %s.",
            get_text(growing, "call"), label_seconds(get_figure(growing, "baseline_seconds")).text,
            get_text(growing, "baseline"), label_seconds(get_figure(growing, "seconds")).text,
            get_text(growing, "point"));
    if (failed + pending > 0)
        html_element(out, "p class=\"verdict bad\"",
                     "Of %zu points, %d failed and %d are pending. They count in no speedup.",
                     json_array_size(get(record, "points")), failed, pending);
    FOR_EACH (row, get(record, "points"))
        if (point_has_failed(row) && named++ < MOST_FAILURES)
            html_element(out, "p", "%s, %s: %s", get_text(row, "name"), get_text(row, "status"),
                         get_text(row, "reason"));
    if (named > MOST_FAILURES)
        html_element(out, "p", "The table of points has the other %d.", named - MOST_FAILURES);
    if (crowded > 0)
        html_element(out, "p class=\"verdict poor\"",
                     "At %d of the points there were more threads than cores, so those timings say "
                     "little. The charts ring them.",
                     crowded);
}

static void write_growth(FILE *out, const json_t *record)
{
    static const Field COLUMNS[] = {{"Call", "call", AS_TEXT},
                                    {"At the baseline", "baseline_seconds", AS_SECONDS},
                                    {"On the most cores", "seconds", AS_SECONDS},
                                    {"Of that, waiting", "wait_seconds", AS_SECONDS},
                                    {"Longest site", "where", AS_TEXT}};
    section_open(out, "Which call grows");
    html_study_calls(out, record);
    if (json_array_size(get(record, "growth")) > 0)
        html_table(out, "Mean time on a rank", get(record, "growth"), COLUMNS, COUNT_OF(COLUMNS),
                   MOST_FAILURES);
    section_close(out);
}

// The caller frees it.
static char *title_of_scaling(const json_t *record)
{
    const json_t *matrix = get(record, "config.matrix");
    const char *sizes = get_text(record, "config.sweep.size");
    const char *scaling = text_is(record, "config.sweep.scaling", "weak") ? "Weak scaling, from"
                                                                          : "Strong scaling, at";
    if (get(record, "command"))
        return text_format("%.*s of %s", (int)strcspn(scaling, ","), scaling,
                           text_of(json_array_get(get(record, "command"), 0)));
    if (sizes[0] && get(matrix, "operation"))
        return text_format("%s size %s in %s", scaling, sizes, get_text(matrix, "type"));
    if (get(matrix, "operation"))
        return text_format("%s m = %.0f, n = %.0f, k = %.0f in %s", scaling,
                           get_figure(matrix, "m"), get_figure(matrix, "n"),
                           get_figure(matrix, "k"), get_text(matrix, "type"));
    if (sizes[0])
        return text_format("%s m = n = k = %s in %s", scaling, sizes, get_text(matrix, "type"));
    return text_format("%s %.0f x %.0f x %.0f in %s", scaling, get_figure(matrix, "m"),
                       get_figure(matrix, "n"), get_figure(matrix, "k"), get_text(matrix, "type"));
}

void html_study(FILE *out, const json_t *record)
{
    static const Field COLUMNS[] = {{"Point", "name", AS_TEXT},
                                    {"Status", "status", AS_TEXT},
                                    {"Ranks", "ranks", AS_WHOLE},
                                    {"Rows", "rows", AS_WHOLE},
                                    {"Cols", "cols", AS_WHOLE},
                                    {"Layers", "layers", AS_WHOLE},
                                    {"Threads", "threads", AS_WHOLE},
                                    {"Block", "block", AS_WHOLE},
                                    {"Median", "seconds", AS_SECONDS},
                                    {"Spread", "spread", AS_SHARE},
                                    {"GFlop/s", "gflops", AS_NUMBER},
                                    {"Speedup", "speedup", AS_FIXED},
                                    {"Efficiency", "efficiency", AS_FIXED},
                                    {"MPI", "mpi_share", AS_SHARE},
                                    {"Oversubscribed", "oversubscribed", AS_TEXT},
                                    {"Note", "reason", AS_TEXT}};
    static const Field OF_A_PROGRAM[] = {{"Point", "name", AS_TEXT},
                                         {"Status", "status", AS_TEXT},
                                         {"Ranks", "ranks", AS_WHOLE},
                                         {"Threads", "threads", AS_WHOLE},
                                         {"Wall time", "seconds", AS_SECONDS},
                                         {"Speedup", "speedup", AS_FIXED},
                                         {"Efficiency", "efficiency", AS_FIXED},
                                         {"MPI", "mpi_share", AS_SHARE},
                                         {"Verdict", "verdict", AS_TEXT},
                                         {"Note", "reason", AS_TEXT}};
    bool program = get(record, "command") != NULL;
    write_outcome(out, record);
    char *title = title_of_scaling(record);
    section_open(out, title);
    free(title);
    html_study_scaling(out, record);
    section_close(out);
    if (program)
        write_growth(out, record);
    section_open(out, program ? "Where the time went" : "Settings and phases");
    html_study_points(out, record);
    section_close(out);
    section_open(out, "Points");
    html_table(out,
               program ? "One run of each; a heading sorts"
                       : "Medians of each point; a heading sorts",
               get(record, "points"), program ? OF_A_PROGRAM : COLUMNS,
               program ? COUNT_OF(OF_A_PROGRAM) : COUNT_OF(COLUMNS), MOST_ROWS);
    section_close(out);
    if (json_array_size(get(record, "skipped")) == 0)
        return;
    fputs("<details class=\"note\">", out);
    html_element(out, "summary", "Combinations that were skipped: %zu",
                 json_array_size(get(record, "skipped")));
    FOR_EACH (reason, get(record, "skipped"))
        html_element(out, "p", "%s", text_of(reason));
    fputs("</details>\n", out);
}
