// What a study leaves for people and other tools: results.csv, extrap.jsonl and the page.
#include "app/study/study.h"

#include <stdlib.h>
#include <string.h>

#include "instrument/base/json.h"
#include "instrument/base/output_file.h"
#include "instrument/base/text.h"
#include "instrument/html/page.h"
#include "instrument/record/record.h"

static const char *const COLUMNS[] = {"ranks",
                                      "rows",
                                      "cols",
                                      "layers",
                                      "threads",
                                      "block",
                                      "panel",
                                      "m",
                                      "n",
                                      "k",
                                      "status",
                                      "seconds",
                                      "best_seconds",
                                      "spread",
                                      "gflops",
                                      "speedup",
                                      "efficiency",
                                      "baseline",
                                      "populate_seconds",
                                      "spread_seconds",
                                      "setup_seconds",
                                      "gather_seconds",
                                      "verify_seconds",
                                      "allgather_mb_per_second",
                                      "mpi_share",
                                      "mpi_imbalance_share",
                                      "peak_memory_bytes",
                                      "nodes",
                                      "oversubscribed",
                                      "name",
                                      "reason"};

static void write_cell(FILE *out, const json_t *value)
{
    char *text = value && !json_is_null(value) ? value_text(value) : text_format("%s", "");
    // A spreadsheet would run text that starts like this as a formula.
    bool risky = json_is_string(value) && text[0] && strchr("=+-@\t\r ", text[0]);
    char *cell = text_format("%s%s", risky ? "'" : "", text);
    if (strpbrk(cell, ",;\"\r\n\t "))
        text_write_quoted(out, cell, '"', "\"");
    else
        fputs(cell, out);
    free(cell);
    free(text);
}

static void write_csv(FILE *out, const void *record)
{
    for (int column = 0; column < COUNT_OF(COLUMNS); column++)
        fprintf(out, "%s%c", COLUMNS[column], column + 1 < COUNT_OF(COLUMNS) ? ',' : '\n');
    FOR_EACH (row, get(record, "points"))
        for (int column = 0; column < COUNT_OF(COLUMNS); column++) {
            write_cell(out, get(row, COLUMNS[column]));
            fputc(column + 1 < COUNT_OF(COLUMNS) ? ',' : '\n', out);
        }
}

static void write_measurement(FILE *out, json_t *parameters, const char *phase, json_t *seconds)
{
    if (!json_is_number(seconds))
        return;
    json_t *line = json_pack("{sO ss ss sO}", "params", parameters, "callpath", phase, "metric",
                             "time", "value", seconds);
    json_dumpf(line, out, 0);
    fputc('\n', out);
    json_decref(line);
}

// Extra-P takes lines with equal parameters for repetitions, so every swept list is a parameter.
static void write_extrap(FILE *out, const void *record)
{
    static const char *const SWEPT[][2] = {{"threads", "threads"}, {"size", "size"},
                                           {"block", "block"},     {"panel", "panel"},
                                           {"grid", "rows"},       {"grid", "cols"}};
    static const char *const PHASES[] = {"populate", "spread", "gather", "verify"};
    FOR_EACH (row, get(record, "points")) {
        if (!text_is(row, "status", "passed"))
            continue;
        json_t *parameters = json_object();
        json_object_set(parameters, "ranks", get(row, "ranks"));
        for (int i = 0; i < COUNT_OF(SWEPT); i++)
            if (strchr(get_text(get(record, "config.sweep"), SWEPT[i][0]), ','))
                json_object_set(parameters, SWEPT[i][1], get(row, SWEPT[i][1]));
        FOR_EACH (sample, get(row, "samples"))
            write_measurement(out, parameters, "multiply", sample);
        for (int i = 0; i < COUNT_OF(PHASES); i++)
            write_measurement(out, parameters, PHASES[i],
                              get(row, label("%s_seconds", PHASES[i]).text));
        const char *name;
        json_t *call;
        if (get(record, "command"))
            write_measurement(out, parameters, "program", get(row, "seconds"));
        json_object_foreach (get(row, "calls"), name, call)
            write_measurement(out, parameters, name, get(call, "seconds"));
        json_decref(parameters);
    }
}

static void write_in_study(const Study *study, const char *name, FileWriter writer,
                           const json_t *contents, Status *status)
{
    char *path = study_path(study, name);
    output_file_write(path, writer, contents, status);
    free(path);
}

bool study_write_results(const Study *study, const json_t *record, Status *status)
{
    char *json = study_path(study, STUDY_RECORD), *html = study_path(study, "report.html");
    record_save(record, json, html, status);
    write_in_study(study, "results.csv", write_csv, record, status);
    write_in_study(study, "extrap.jsonl", write_extrap, record, status);
    study_write_best(study, record, status);
    free(json);
    free(html);
    return status->code == 0;
}
