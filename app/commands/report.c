
#include "app/commands/commands.h"
#include "app/job/outputs.h"
#include "instrument/base/json.h"
#include "instrument/profile/parts.h"
#include "instrument/record/record.h"
#include "instrument/text/text_report.h"

static void report_work(Config *config, const Arguments *arguments, Status *status)
{
    const char *path = arguments->words[0];
    json_t *record = parts_load(path, status);
    if (!record && status->code == 0)
        record = record_load(path, status);
    if (record && outputs_spare(config, path, status) &&
        outputs_check(config, "output.html", status)) {
        json_t *asked = config_to_json(config, "output"), *output = get(record, "config.output");
        if (config_is_given(config, "output.profile"))
            json_object_set(output, "profile", get(asked, "output.profile"));
        if (config->output.steps != AUTO)
            json_object_set(output, "steps", get(asked, "output.steps"));
        json_decref(asked);
        record_print_warnings(record, 0);
        print_record(stdout, record);
        record_save(record, "", config->output.html, status);
    }
    json_decref(record);
}

static int report_main(const Syntax *syntax, char **argv)
{
    return command_without_mpi(syntax, argv, report_work);
}

const Command REPORT_COMMAND = {
    {"report", "output.html output.steps output.profile", "", 1, 1, CONFIG_NONE},
    "gridmul report RECORD.json|STUDY [--output.html=FILE]",
    "Print or draw a saved record or study again",
    report_main};
