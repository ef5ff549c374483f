#include "app/commands/commands.h"
#include "app/job/outputs.h"
#include "app/study/overlay.h"
#include "instrument/base/json.h"
#include "instrument/html/figures.h"
#include "instrument/html/page.h"
#include "instrument/profile/parts.h"
#include "instrument/record/record.h"
#include "instrument/text/text_report.h"

static json_t *load(const Config *config, const char *path, Status *status)
{
    json_t *record = parts_load(path, status);
    if (!record && status->code == 0)
        record = record_load(path, status);
    outputs_spare(config, path, status);
    return record;
}

static void print_as_asked(const Config *config, json_t *record)
{
    json_t *asked = config_to_json(config, "output"), *output = get(record, "config.output");
    if (config_is_given(config, "output.profile"))
        json_object_set(output, "profile", get(asked, "output.profile"));
    if (config->output.steps != AUTO)
        json_object_set(output, "steps", get(asked, "output.steps"));
    json_decref(asked);
    record_print_warnings(record, 0);
    print_record(stdout, record);
}

static void report_work(Config *config, const CommandLine *arguments, Status *status)
{
    json_t *records[2] = {NULL, NULL}, *drawn = NULL;
    for (int i = 0; i < arguments->word_count && status->code == 0; i++)
        records[i] = load(config, arguments->words[i], status);
    if (status->code == 0 && outputs_check(config, "output.html output.json", status))
        drawn = records[1] ? studies_overlay(records, arguments->words, status)
                           : json_incref(records[0]);
    for (int i = 0; i < arguments->word_count && drawn; i++) {
        if (records[1])
            print_line(stdout, "Study %d: %s", i + 1, arguments->words[i]);
        print_as_asked(config, records[i]);
    }
    FOR_EACH (finding, get(drawn, "comparison"))
        print_line(stdout, "%s", text_of(finding));
    if (drawn && record_save(drawn, config->output.json, config->output.html, status) &&
        config->report.svg[0])
        figures_save(drawn, config->report.svg, status);
    json_decref(drawn);
    json_decref(records[0]);
    json_decref(records[1]);
}

static int report_main(const Syntax *syntax, char **argv)
{
    return command_without_mpi(syntax, argv, report_work);
}

const Command REPORT_COMMAND = {
    {"report", "output.html output.json output.steps output.profile report", "", 1, 2, CONFIG_NONE},
    "gridmul report RECORD.json|STUDY [OTHER_STUDY] [--output.html=FILE] [--svg=FOLDER]",
    "Print or draw a saved record or study again, or two studies together",
    report_main};
