#include "app/config/arguments.h"

#include <string.h>

#include "app/config/ini.h"
#include "instrument/base/text.h"

static const char *const SHORT_FORMS[][2] = {{"ranks", "plan.ranks"},
                                             {"ranks-per-node", "plan.ranks_per_node"},
                                             {"ranks_per_node", "plan.ranks_per_node"},
                                             {"calibration", "run.calibration"},
                                             {"threshold", "compare.threshold"},
                                             {"svg", "report.svg"}};

static int flag_index(const char *flags, const char *argument)
{
    for (int index = 0; *flags; index++) {
        size_t length = strcspn(flags, " ");
        if (strlen(argument) == length && strncmp(flags, argument, length) == 0)
            return index;
        flags += length + (flags[length] == ' ');
    }
    return -1;
}

static bool apply_option(const Syntax *syntax, const char *argument, Config *config, Status *status)
{
    char name[96];
    const char *start = argument + strspn(argument, "-"), *equals = strchr(start, '=');
    snprintf(name, sizeof name, "%.*s", (int)strcspn(start, "="), start);
    for (int i = 0; i < COUNT_OF(SHORT_FORMS); i++)
        if (strcmp(name, SHORT_FORMS[i][0]) == 0)
            snprintf(name, sizeof name, "%s", SHORT_FORMS[i][1]);
    if (equals && flag_index(syntax->flags, label("--%.40s", name).text) >= 0)
        return status_fail(status, EXIT_INPUT, "--%s takes no value", name);
    if (!equals && !strchr(name, '.'))
        return status_fail(status, EXIT_INPUT, "unknown option %.80s; see gridmul %s --help",
                           argument, syntax->name);
    const Option *option = option_find(name, "", status);
    if (!option)
        return false;
    if (!equals)
        return status_fail(status, EXIT_INPUT, "%s needs a value; write %s=VALUE", argument,
                           argument);
    // Any key may stand in a config file, and so may replace it. An output that would never
    // appear, or a rank count that would not apply, must not pass silently.
    bool tolerated = syntax->config_file != CONFIG_NONE &&
                     !option_selected(option, "output.c output.html output.trace plan report");
    if (!option_selected(option, syntax->keys) && !tolerated)
        return status_fail(status, EXIT_INPUT,
                           "%s does not apply to gridmul %s; see gridmul %s --help", option->name,
                           syntax->name, syntax->name);
    return config_set(config, option, equals + 1, FROM_COMMAND_LINE, status);
}

static bool is_option(const char *argument)
{
    return argument[0] == '-' && argument[1] != '\0';
}

static bool names_a_matrix(const char *path)
{
    static const char *const ENDINGS[] = {".npy",    ".npy.gz", ".npz", ".mtx",
                                          ".mtx.gz", ".h5",     ".mat"};
    for (int i = 0; i < COUNT_OF(ENDINGS); i++)
        if (text_ends_with(path, ENDINGS[i]))
            return true;
    return false;
}

bool arguments_parse(const Syntax *syntax, char **argv, CommandLine *arguments, Config *config,
                     Status *status)
{
    const char *file = NULL, *surplus = NULL;
    *arguments = (CommandLine){0};
    for (char **argument = argv; *argument; argument++) {
        if (is_option(*argument))
            continue;
        if (!file &&
            (syntax->config_file == CONFIG_FIRST_WORD ||
             (syntax->config_file == CONFIG_BY_ENDING && text_ends_with(*argument, ".ini"))))
            file = *argument;
        else if (arguments->word_count < syntax->most_words)
            arguments->words[arguments->word_count++] = *argument;
        else if (!surplus)
            surplus = *argument;
    }
    // A misplaced value, as in `--grid.rows 2`, is better explained by its option than as a file.
    for (char **argument = argv; *argument; argument++)
        if (is_option(*argument) && !strchr(*argument, '=') &&
            flag_index(syntax->flags, *argument) < 0)
            return apply_option(syntax, *argument, config, status);
    if (file && names_a_matrix(file))
        return status_fail(
            status, EXIT_INPUT,
            "%.2000s is no config file; name matrices as --matrix.a=FILE and --matrix.b=FILE",
            file);
    if (file && !ini_read(config, file, status))
        return false;
    if (surplus)
        return status_fail(status, EXIT_INPUT,
                           "unexpected argument '%.200s'; see gridmul %s --help", surplus,
                           syntax->name);
    if (arguments->word_count < syntax->least_words)
        return status_fail(status, EXIT_INPUT, "too few arguments; see gridmul %s --help",
                           syntax->name);
    for (char **argument = argv; *argument; argument++) {
        int flag = flag_index(syntax->flags, *argument);
        if (flag >= 0)
            arguments->flags |= 1U << flag;
        else if (is_option(*argument) && !apply_option(syntax, *argument, config, status))
            return false;
    }
    return true;
}
