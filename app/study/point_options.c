// A point as the settings of a run, or as a program's arguments.
#include "app/study/study.h"

#include <stdlib.h>
#include <string.h>

#include "instrument/base/json.h"
#include "instrument/base/text.h"

void point_apply(const Point *point, Config *config)
{
    config->matrix.m = point->sizes[0];
    config->matrix.n = point->sizes[1];
    config->matrix.k = point->sizes[2];
    config->grid.rows = point->grid[0];
    config->grid.cols = point->grid[1];
    config->grid.layers = point->grid[2];
    config->grid.threads = point->threads;
    config->grid.block = point->block;
    config->summa.panel = point->panel;
}

static void add_changed(Words *words, const char *section, json_t *members, const json_t *defaults)
{
    const char *key;
    json_t *value;
    json_object_foreach (members, key, value) {
        if (json_equal(value, json_object_get(defaults, key)))
            continue;
        char *text =
            json_is_real(value) ? text_format("%.17g", figure_of(value)) : value_text(value);
        words_add(words, "--%s.%s=%s", section, key, text);
        free(text);
    }
}

static void add_program_word(const char *word, const Point *point, Words *words)
{
    const struct {
        const char *name;
        int64_t value;
    } blanks[] = {{"{ranks}", point->ranks},
                  {"{threads}", point->planned_threads},
                  {"{size}", point->sizes[0]}};
    char *filled = text_format("%s", word);
    for (int i = 0; i < COUNT_OF(blanks); i++)
        for (const char *blank; (blank = strstr(filled, blanks[i].name));) {
            char *longer = text_format("%.*s%lld%s", (int)(blank - filled), filled,
                                       (long long)blanks[i].value, blank + strlen(blanks[i].name));
            free(filled);
            filled = longer;
        }
    words_add(words, "%s", filled);
    free(filled);
}

void point_add_options(const Study *study, const Point *point, Words *words)
{
    for (char **word = study->program; word && *word; word++)
        add_program_word(*word, point, words);
    if (study->program)
        return;
    const char *const keys = "matrix grid summa run", *section;
    Config *config = config_create();
    json_t *defaults = config_to_json(config, keys), *members;
    *config = *study->config;
    point_apply(point, config);
    json_t *settings = config_to_json(config, keys);
    json_object_foreach (settings, section, members)
        add_changed(words, section, members, get(defaults, section));
    json_decref(settings);
    json_decref(defaults);
    free(config);
}
