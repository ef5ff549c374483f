#include "instrument/html/page.h"

#include <stdlib.h>
#include <string.h>

#include "instrument/base/output_file.h"
#include "instrument/html/contents.h"
#include "instrument/html/sections.h"
#include "instrument/text/text_report.h"

// The build turns each file into a list of its bytes.
static const char STYLE[] = {
#include "instrument/html/page.css.bytes"
    0};
static const char SCRIPT[] = {
#include "instrument/html/page.js.bytes"
    0};

// The caller frees it.
static char *title_of(const json_t *record)
{
    const json_t *config = get(record, "config");
    if (text_is(record, "format", "gridmul-run") && get(record, "plan.problem"))
        return text_format("%s, %s on a %.0f x %.0f grid", get_text(record, "plan.problem"),
                           get_text(config, "matrix.type"), get_figure(config, "grid.rows"),
                           get_figure(config, "grid.cols"));
    if (text_is(record, "format", "gridmul-run"))
        return text_format("%.0f x %.0f x %.0f %s on a %.0f x %.0f%s grid",
                           get_figure(config, "matrix.m"), get_figure(config, "matrix.n"),
                           get_figure(config, "matrix.k"), get_text(config, "matrix.type"),
                           get_figure(config, "grid.rows"), get_figure(config, "grid.cols"),
                           get_count(config, "grid.layers") > 1
                               ? label(" x %.0f", get_figure(config, "grid.layers")).text
                               : "");
    if (text_is(record, "format", "gridmul-profile"))
        return text_format("Profile of %s", text_of(json_array_get(get(record, "command"), 0)));
    const char *program =
        get(record, "command") ? text_of(json_array_get(get(record, "command"), 0)) : "a program";
    if (text_is(record, "format", "gridmul-pgemm"))
        return text_format("The drop-in under %s", program);
    if (text_is(record, "format", "gridmul-gains"))
        return text_format("The drop-in's gain for %s", program);
    if (text_is(record, "format", "gridmul-study"))
        return text_format("Scaling study%s%s: %s", get(config, "matrix.operation") ? " of " : "",
                           get_text(config, "matrix.operation"),
                           get_text(config, "sweep.directory"));
    return text_format("%s", text_is(record, "format", "gridmul-bench")
                                 ? "MPI benchmark"
                                 : get_text(record, "format"));
}

static void write_head(FILE *out, const json_t *record)
{
    char *title = title_of(record);
    fputs("<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<link "
          "rel=\"icon\" href=\"data:,\">\n",
          out);
    html_element(out, "title", "gridmul: %s", title);
    fprintf(out, "\n<style>\n%s</style></head><body>\n", STYLE);
    html_element(out, "h1", "%s", title);
    if (get(record, "machine"))
        html_element(out, "p class=\"note\"", "gridmul %s on %s, %s, %s",
                     get_text(record, "machine.gridmul_version"), get_text(record, "machine.host"),
                     get_text(record, "machine.cpu"), get_text(record, "machine.date"));
    free(title);
}

static void write_warnings(FILE *out, const json_t *record)
{
    FOR_EACH (warning, get(record, "warnings"))
        html_element(out, "p class=\"verdict poor warning\"", "Warning: %s", text_of(warning));
}

// Records with nothing to draw are shown as they are printed.
static void write_as_text(FILE *out, const json_t *record)
{
    char *text = text_written_by(print_record, record), *rest = text;
    fputs("<pre class=\"card\">", out);
    for (const char *line; (line = strsep(&rest, "\n")); fputc('\n', out))
        html_text(out, line);
    fputs("</pre>", out);
    free(text);
}

static void write_settings(FILE *out, const json_t *record)
{
    static const Field BINDING[] = {{"Rank", "rank", AS_WHOLE},
                                    {"Host", "host", AS_TEXT},
                                    {"Threads", "threads", AS_WHOLE},
                                    {"CPUs of each thread", "thread_cpus", AS_TEXT}};
    if (!get(record, "config") && !get(record, "machine"))
        return;
    section_open(out, !get(record, "config")   ? "Machine"
                      : get(record, "machine") ? "Config and machine"
                                               : "Config");
    if (get(record, "config"))
        html_facts(out, "Config", get(record, "config"));
    if (get(record, "machine"))
        html_facts(out, "Machine", get(record, "machine"));
    if (json_array_size(get(record, "machine.binding")) > 0)
        html_table(out, "Binding", get(record, "machine.binding"), BINDING, COUNT_OF(BINDING), 128);
    section_close(out);
}

static void write_body(FILE *out, const json_t *record)
{
    bool run = text_is(record, "format", "gridmul-run");
    if (run || text_is(record, "format", "gridmul-profile")) {
        html_verdict(out, record);
        (run ? html_run_headlines : html_profile_headlines)(out, record);
        html_slowest_rank(out, record);
        write_warnings(out, record);
        if (run) {
            html_run_sections(out, record);
        } else {
            html_last_states(out, record);
            html_libraries(out, record);
            section_open(out, "Where the time went");
            html_time_split(out, record);
            section_close(out);
        }
        html_profile_sections(out, record);
    } else {
        write_warnings(out, record);
        if (text_is(record, "format", "gridmul-bench"))
            html_bench(out, record);
        else if (text_is(record, "format", "gridmul-pgemm"))
            html_drop_in(out, record);
        else if (text_is(record, "format", "gridmul-gains"))
            html_gains(out, record);
        else
            (text_is(record, "format", "gridmul-study") ? html_study : write_as_text)(out, record);
    }
    write_settings(out, record);
}

void html_write_page(FILE *out, const void *record)
{
    char *body = text_written_by(write_body, record);
    write_head(out, record);
    html_with_contents(out, body);
    free(body);
    fprintf(out, "<script>\n%s</script></body></html>\n", SCRIPT);
}

bool record_save(const json_t *record, const char *json_path, const char *html_path, Status *status)
{
    bool saved = !json_path[0] || output_file_write(json_path, json_write_indented, record, status);
    return (!html_path[0] || output_file_write(html_path, html_write_page, record, status)) &&
           saved;
}
