#include "app/config/options.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "app/config/values.h"
#include "comm/task/task.h"
#include "comm/task/toolkit.h"
#include "instrument/base/json.h"
#include "instrument/base/memory.h"
#include "instrument/base/text.h"
#include "instrument/record/migration.h"

enum { LONGEST_WORD = 63 };

// Edits, counting a swap of neighbours as one.
static int edit_distance(const char *a, const char *b)
{
    int a_length = (int)strnlen(a, LONGEST_WORD), b_length = (int)strnlen(b, LONGEST_WORD);
    int cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};
    for (int i = 0; i <= a_length; i++)
        for (int j = 0; j <= b_length; j++) {
            int64_t best = i + j;
            if (i > 0 && j > 0) {
                best = cost[i - 1][j - 1] + (tolower((unsigned char)a[i - 1]) != b[j - 1]);
                best = min64(best, min64(cost[i - 1][j], cost[i][j - 1]) + 1);
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = min64(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (int)best;
        }
    return cost[a_length][b_length];
}

void nearest_word(const char *word, const char *candidates, char *nearest, size_t size)
{
    char *copy = text_format("%s", candidates), *rest = copy;
    int best = 3;
    nearest[0] = '\0';
    for (char *candidate; (candidate = strsep(&rest, " "));)
        if (edit_distance(word, candidate) < best) {
            best = edit_distance(word, candidate);
            snprintf(nearest, size, "%s", candidate);
        }
    free(copy);
}

static const char *key_of(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot ? dot + 1 : name;
}

static const Option *nearest_option(const char *name)
{
    const Option *nearest = OPTIONS;
    int best = INT_MAX;
    for (const Option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++) {
        // The right key in the wrong section is the likeliest slip, then a longer form of a key.
        const char *key = key_of(option->name);
        bool extends = strlen(key) > 2 && strcasestr(key_of(name), key);
        int score =
            4 * (extends && strcasecmp(key, key_of(name)) != 0 ? 1
                                                               : edit_distance(key_of(name), key)) +
            (strchr(name, '.') ? edit_distance(name, option->name) : 0);
        if (score < best) {
            best = score;
            nearest = option;
        }
    }
    return nearest;
}

const Option *option_find(const char *name, const char *place, Status *status)
{
    for (const Option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++)
        if (strcasecmp(option->name, name) == 0)
            return option;
    if (place[0] && key_is_retired(name))
        return NULL;
    status_set(status, EXIT_INPUT,
               "%sunknown key %.80s; did you mean %s? gridmul --help lists the keys", place, name,
               nearest_option(name)->name);
    return NULL;
}

bool option_selected(const Option *option, const char *selection)
{
    while (*selection) {
        size_t length = strcspn(selection, " ");
        if (strncasecmp(option->name, selection, length) == 0 &&
            (option->name[length] == '.' || option->name[length] == '\0'))
            return true;
        selection += length + (selection[length] == ' ');
    }
    return false;
}

bool option_section_exists(const char *section)
{
    for (int i = 0; i < OPTION_COUNT && !strpbrk(section, ". "); i++)
        if (option_selected(&OPTIONS[i], section))
            return true;
    return false;
}

Config *config_create(void)
{
    Config *config = allocate(1, sizeof *config);
    for (const Option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++)
        config_set(config, option, option->fallback, 0, &(Status){0});
    return config;
}

bool config_set(Config *config, const Option *option, const char *text, int origin, Status *status)
{
    char expected[200];
    config->origin[option - OPTIONS] = origin;
    if (value_parse(option, text, (char *)config + option->offset, expected, sizeof expected))
        return true;
    return status_fail(status, EXIT_INPUT, "%s = '%.60s' is not valid: expected %s%s",
                       config_place(config, option->name), text, expected,
                       strcmp(option->fallback, "auto") == 0 ? ", or auto" : "");
}

static int origin_of(const Config *config, const char *name)
{
    return config->origin[option_find(name, "", &(Status){0}) - OPTIONS];
}

bool config_is_given(const Config *config, const char *name)
{
    return origin_of(config, name) != 0;
}

bool config_is_from_command_line(const Config *config, const char *name)
{
    return origin_of(config, name) == FROM_COMMAND_LINE;
}

const char *config_place(const Config *config, const char *name)
{
    static char place[sizeof(Text) + 80];
    int line = origin_of(config, name);
    if (line > 0)
        snprintf(place, sizeof place, "%s:%d: %s", config->file, line, name);
    else
        snprintf(place, sizeof place, "%s", name);
    return place;
}

// A record names only the letters that its operation has, so that it can be run again as a config.
// One that names no operation is of gemm.
static bool is_recorded(const Config *config, const Option *option)
{
    const MatrixOperation *operation = &MATRIX_OPERATIONS[config->matrix.operation];
    switch (option->offset) {
    case offsetof(Config, matrix.operation):
        return !operation_is_gemm(operation);
    case offsetof(Config, matrix.side):
        return operation_takes(operation, TAKES_SIDE);
    case offsetof(Config, matrix.uplo):
        return operation_takes(operation, TAKES_UPLO);
    case offsetof(Config, matrix.diag):
        return operation_takes(operation, TAKES_DIAG);
    default:
        return true;
    }
}

json_t *config_to_json(const Config *config, const char *selection)
{
    json_t *sections = json_object();
    for (const Option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++) {
        Label section = label("%.*s", (int)strcspn(option->name, "."), option->name);
        if (option_selected(option, selection) && is_recorded(config, option))
            put(member_object(sections, section.text), key_of(option->name),
                value_to_json(option, (const char *)config + option->offset));
    }
    return sections;
}

static void write_value(FILE *out, const json_t *value)
{
    char *text = json_is_real(value) ? text_format("%.17g", figure_of(value)) : value_text(value);
    if (strpbrk(text, " \t;#'\""))
        text_write_quoted(out, text, '"', "\"");
    else
        fputs(text, out);
    fputc('\n', out);
    free(text);
}

void config_write_ini(FILE *out, const void *config_json)
{
    const char *section, *key, *gap = "";
    json_t *members, *value;
    json_object_foreach ((json_t *)config_json, section, members) {
        fprintf(out, "%s[%s]\n", gap, section);
        gap = "\n";
        json_object_foreach (members, key, value)
            if (!json_is_null(value)) {
                fprintf(out, "%s = ", key);
                write_value(out, value);
            }
    }
}
