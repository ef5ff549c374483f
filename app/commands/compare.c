#include <string.h>

#include "app/commands/commands.h"
#include "app/study/comparison.h"
#include "instrument/base/json.h"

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

static void compare_work(Config *config, const CommandLine *arguments, Status *status)
{
    const char *const *paths = arguments->words;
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

static int compare_main(const Syntax *syntax, char **argv)
{
    return command_without_mpi(syntax, argv, compare_work);
}

const Command COMPARE_COMMAND = {{"compare", "compare", "", 2, 2, CONFIG_NONE},
                                 "gridmul compare OLD NEW [--threshold=PERCENT]",
                                 "Compare two records or two studies; exit 1 on a regression",
                                 compare_main};
