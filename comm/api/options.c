#include "comm/api/context.h"

#include <math.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "instrument/base/parse.h"

#define AT(field) offsetof(gridmul_context, field)

static const struct {
    const char *name;
    size_t offset;
    bool has_auto;
    const char *choices;
    int64_t low, high;
} KEYS[] = {
    {"grid.rows", AT(options.settings.rows), true, NULL, 1, 1 << 24},
    {"grid.cols", AT(options.settings.cols), true, NULL, 1, 1 << 24},
    {"grid.layers", AT(options.settings.layers), true, NULL, 1, 1 << 24},
    {"grid.threads", AT(threads), true, NULL, 1, 1024},
    {"summa.panel", AT(options.settings.panel), true, NULL, 1, (int64_t)1 << 50},
    {"summa.overlap", AT(options.settings.overlap), false, "off|on", 0, 1},
    {"summa.transport", AT(options.settings.transport), true, "mpi|shared", 0, 1},
    {"summa.kernel", AT(options.settings.kernel), true, "packed|blis", 0, 1},
    {"summa.strassen", AT(options.settings.strassen), false, NULL, 0, 3},
    {"run.verify", AT(options.verify), false, "off|on", 0, 1},
    {"run.rank_memory", AT(options.rank_memory), true, NULL, 1, INT64_MAX},
    {"run.slabs", AT(options.slabs), false, "off|on", 0, 1},
    {"run.memory", AT(options.memory), true, NULL, 1, INT64_MAX},
};

enum { KEY_COUNT = sizeof KEYS / sizeof *KEYS };

static bool is_bytes(int key)
{
    return KEYS[key].high == INT64_MAX;
}

static bool parse_value(int key, const char *text, int64_t *value)
{
    *value = AUTO;
    if (KEYS[key].has_auto && strcasecmp(text, "auto") == 0)
        return true;
    if (KEYS[key].choices)
        return parse_choice(KEYS[key].choices, text, value);
    return (is_bytes(key) ? parse_bytes : parse_integer)(text, value) && *value >= KEYS[key].low &&
           *value <= KEYS[key].high;
}

static void refuse_key(Status *status, const char *key)
{
    char names[KEY_COUNT * 24] = "";
    for (int i = 0; i < KEY_COUNT; i++)
        snprintf(names + strlen(names), sizeof names - strlen(names), " %s", KEYS[i].name);
    status_set(status, EXIT_INPUT, "'%.80s' is not a key of the library, which has:%s", key, names);
}

static void refuse_value(Status *status, int key, const char *text)
{
    char range[80];
    snprintf(range, sizeof range, "a whole number from %lld to %lld", (long long)KEYS[key].low,
             (long long)KEYS[key].high);
    const char *expected = is_bytes(key) ? "a size such as 2GiB" : range;
    status_set(status, EXIT_INPUT, "%s = '%.60s' is not valid: expected %s%s", KEYS[key].name, text,
               KEYS[key].choices ? KEYS[key].choices : expected,
               KEYS[key].has_auto ? ", or auto" : "");
}

int gridmul_set(gridmul_context *context, const char *key, const char *value)
{
    if (!context)
        return GRIDMUL_BAD_ARGUMENT;
    int index = 0;
    int64_t parsed;
    status_clear(&context->status);
    while (index < KEY_COUNT && !(key && strcasecmp(key, KEYS[index].name) == 0))
        index++;
    if (index == KEY_COUNT)
        refuse_key(&context->status, key ? key : "");
    else if (!value || !parse_value(index, value, &parsed))
        refuse_value(&context->status, index, value ? value : "");
    else
        memcpy((char *)context + KEYS[index].offset, &parsed, sizeof parsed);
    return context->status.code;
}

static bool is_rate(double figure)
{
    return isfinite(figure) && figure >= 0;
}

static bool is_link(gridmul_link link)
{
    return is_rate(link.latency_seconds) && is_rate(link.bytes_per_second) &&
           is_rate(link.core_seconds_per_byte);
}

int gridmul_set_rates(gridmul_context *context, double float64_flops_per_second,
                      gridmul_link within_node, gridmul_link between_nodes)
{
    if (!context)
        return GRIDMUL_BAD_ARGUMENT;
    status_clear(&context->status);
    if (!is_rate(float64_flops_per_second) || !is_link(within_node) || !is_link(between_nodes)) {
        status_set(&context->status, EXIT_INPUT, "rates must be finite and not negative");
        return context->status.code;
    }
    context->options.flop_rate = float64_flops_per_second;
    context->options.within_node = within_node;
    context->options.between_nodes = between_nodes;
    return GRIDMUL_SUCCESS;
}
