#include "instrument/base/option.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "instrument/base/parse.h"

void option_describe_range(const Option *option, const char *what, char *text, size_t size)
{
    snprintf(text, size, "%s from %lld to %lld", what, (long long)option->low,
             (long long)option->high);
}

bool option_parse_integer(const Option *option, const char *text, int64_t *value, char *expected,
                          size_t size)
{
    bool bytes = option->kind == VALUE_BYTES;
    *value = AUTO;
    if (strcmp(option->fallback, "auto") == 0 && strcasecmp(text, "auto") == 0)
        return true;
    if (option->kind == VALUE_CHOICE) {
        snprintf(expected, size, "one of %s", option->choices);
        return parse_choice(option->choices, text, value);
    }
    option_describe_range(option,
                          bytes ? "a size such as 4096, 64MB or 8GiB, in bytes"
                                : "a whole number without separators,",
                          expected, size);
    return (bytes ? parse_bytes : parse_integer)(text, value) && *value >= option->low &&
           *value <= option->high;
}
