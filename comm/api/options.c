#include "comm/api/options.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#define AT(section, key) offsetof(Options, settings.key)

static const Option KEYS[] = {
    ENGINE_OPTIONS(AT),
    {"run.verify", VALUE_CHOICE, offsetof(Options, verify), "off", 0, 0, "off|on", NULL},
    {"run.memory", VALUE_BYTES, offsetof(Options, memory), "auto", 1, INT64_MAX, NULL, NULL},
    {"run.rank_memory", VALUE_BYTES, offsetof(Options, rank_memory), "auto", 1, INT64_MAX, NULL,
     NULL},
    {"run.slabs", VALUE_CHOICE, offsetof(Options, slabs), "on", 0, 0, "off|on", NULL},
};

enum { KEY_COUNT = sizeof KEYS / sizeof *KEYS };

Options options_default(void)
{
    Options options = {.settings = {.block = AUTO, .kblock = AUTO}};
    for (const Option *option = KEYS; option < KEYS + KEY_COUNT; option++)
        options_set(&options, option->name, option->fallback, &(Status){0});
    return options;
}

bool options_set(Options *options, const char *key, const char *value, Status *status)
{
    char words[KEY_COUNT * 24] = "";
    for (const Option *option = KEYS; option < KEYS + KEY_COUNT; option++) {
        int64_t parsed;
        if (strcasecmp(key, option->name) != 0)
            continue;
        if (!option_parse_integer(option, value, &parsed, words, sizeof words))
            return status_fail(status, EXIT_INPUT, "%s = '%.60s' is not valid: expected %s%s",
                               option->name, value, words,
                               strcmp(option->fallback, "auto") == 0 ? ", or auto" : "");
        memcpy((char *)options + option->offset, &parsed, sizeof parsed);
        return true;
    }
    for (const Option *option = KEYS; option < KEYS + KEY_COUNT; option++)
        snprintf(words + strlen(words), sizeof words - strlen(words), " %s", option->name);
    return status_fail(status, EXIT_INPUT, "'%.80s' is not a key of the library, which has:%s", key,
                       words);
}
