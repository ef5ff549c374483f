#include <string.h>

#include "app/commands/commands.h"
#include "app/job/outputs.h"
#include "app/study/comparison.h"
#include "instrument/base/json.h"
#include "instrument/html/page.h"
#include "instrument/record/gains.h"
#include "instrument/record/record.h"
#include "instrument/text/text_report.h"

// A point that left no record names none.
static const char *operation_in(const json_t *measurements)
{
    const char *name;
    json_t *point;
    json_object_foreach (get(measurements, "points"), name, point)
        if (get(point, "operation"))
            return get_text(point, "operation");
    return NULL;
}

static void compare_measurements(const Config *config, const char *const *paths, Status *status)
{
    json_t *old = measurements_load(paths[0], status), *new = measurements_load(paths[1], status);
    if (!text_is(old, "kind", get_text(new, "kind")))
        status_set(status, EXIT_INPUT, "%.2000s is a %s and %.2000s is a %s; compare two of a kind",
                   paths[0], get_text(old, "kind"), paths[1], get_text(new, "kind"));
    const char *before = operation_in(old), *after = operation_in(new);
    if (before && after && strcmp(before, after) != 0)
        status_set(
            status, EXIT_INPUT,
            "%.2000s is of %.40s and %.2000s is of %.40s; compare two of one matrix.operation",
            paths[0], before, paths[1], after);
    int regressions = status->code == 0 ? comparison_print(old, new, config->compare.threshold) : 0;
    if (regressions < 0)
        status_set(status, EXIT_INPUT,
                   "%.2000s and %.2000s have no point in common; make both from the same config",
                   paths[0], paths[1]);
    if (regressions > 0)
        status_set(status, EXIT_MACHINE, "%d %s: slower by more than %g%%, or no longer passing",
                   regressions, regressions == 1 ? "regression" : "regressions",
                   config->compare.threshold);
    json_decref(old);
    json_decref(new);
}

static void compare_reports(const Config *config, json_t *const reports[2], Status *status)
{
    json_t *gains = gains_between(reports[0], reports[1], config->compare.threshold);
    record_print_warnings(gains, 0);
    print_gains(stdout, gains);
    if (record_save(gains, "", config->output.html, status) &&
        get_figure(gains, "gain") * (1 + config->compare.threshold / 100) < 1)
        status_set(status, EXIT_MACHINE,
                   "the whole run is slower with the drop-in, by more than %g%%",
                   config->compare.threshold);
    json_decref(gains);
}

// NULL for anything else, whose own loader then says what is wrong with it.
static json_t *load_report(const char *path)
{
    json_t *record = record_load(path, &(Status){0});
    if (text_is(record, "format", "gridmul-pgemm"))
        return record;
    json_decref(record);
    return NULL;
}

static void compare_work(Config *config, const CommandLine *arguments, Status *status)
{
    const char *const *paths = arguments->words;
    json_t *reports[] = {load_report(paths[0]), load_report(paths[1])};
    if (reports[0] && reports[1]) {
        if (outputs_spare(config, paths[0], status) && outputs_spare(config, paths[1], status) &&
            outputs_check(config, "output.html", status))
            compare_reports(config, reports, status);
    } else if (reports[0] || reports[1]) {
        json_decref(record_load(paths[reports[0] != NULL], status));
        status_set(
            status, EXIT_INPUT,
            "%.2000s is a report of gridmul accelerate and %.2000s is not; compare two of a kind",
            paths[!reports[0]], paths[reports[0] != NULL]);
    } else if (config->output.html[0]) {
        for (int index = 0; index < 2; index++)
            json_decref(record_load(paths[index], status));
        status_set(status, EXIT_INPUT,
                   "compare draws only reports of gridmul accelerate; gridmul report draws two "
                   "studies together");
    } else {
        compare_measurements(config, paths, status);
    }
    json_decref(reports[0]);
    json_decref(reports[1]);
}

static int compare_main(const Syntax *syntax, char **argv)
{
    return command_without_mpi(syntax, argv, compare_work);
}

const Command COMPARE_COMMAND = {
    {"compare", "compare output.html", "", 2, 2, CONFIG_NONE},
    "gridmul compare OLD NEW [--threshold=PERCENT] [--output.html=FILE]",
    "Compare two records, studies or accelerate reports; exit 1 on a regression",
    compare_main};
