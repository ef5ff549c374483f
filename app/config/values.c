#include "app/config/values.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "instrument/base/json.h"
#include "instrument/base/parse.h"
#include "instrument/base/text.h"

static bool parse_share(const char *text, Size *size)
{
    double percent;
    if (!take_real(&text, &percent) || strcmp(text, "%") != 0 || percent <= 0 || percent > 100)
        return false;
    *size = (Size){SHARE_OF_MEMORY, percent / 100};
    return true;
}

static bool parse_seconds(const char *text, double *value)
{
    if (!take_real(&text, value))
        return false;
    if (choice_index("h|hour|hours", text) >= 0)
        *value *= 3600;
    else if (choice_index("m|min|minutes", text) >= 0)
        *value *= 60;
    else if (*text && choice_index("s|sec|seconds", text) < 0)
        return false;
    return *value > 0;
}

static bool parse_scalar(const char *text, Scalar *value)
{
    double parts[2] = {0, 0};
    bool bracketed = text[0] == '(';
    text += bracketed;
    for (int next = 0; *text && *text != ')';) {
        double sign = *text == '-' ? -1 : 1, size = 1;
        bool has_sign = *text == '-' || *text == '+';
        text += has_sign;
        text += strspn(text, " ");
        bool bare_unit = *text && strchr("ijIJ", *text);
        if ((next > 0 && !has_sign) || *text == '-' || *text == '+' ||
            (!bare_unit && !take_real(&text, &size)))
            return false;
        int part = *text && strchr("ijIJ", *text);
        if (part < next)
            return false;
        parts[part] = sign * size;
        next = part + 1;
        text += part;
        text += strspn(text, " ");
        *value = scalar_make(parts[0], parts[1]);
        if (strcmp(text, bracketed ? ")" : "") == 0)
            return true;
    }
    return false;
}

static bool in_range(const Option *option, int64_t value)
{
    return value >= option->low && value <= option->high;
}

static bool parse_list_item(const Option *option, char *item, int64_t *numbers)
{
    int count = 0, most = option->kind == VALUE_GRIDS ? 3 : 1;
    numbers[0] = numbers[1] = numbers[2] = AUTO;
    if (option->kind == VALUE_SIZES)
        return parse_bytes(item, numbers) && in_range(option, *numbers);
    if (strcasecmp(item, "auto") == 0)
        return option->offset != offsetof(Config, sweep.ranks) &&
               option->offset != offsetof(Config, sweep.size);
    for (char *part; (part = strsep(&item, "xX")); count++)
        if (count == most || !parse_integer(text_trim(part), &numbers[count]) ||
            !in_range(option, numbers[count]))
            return false;
    return count >= (most == 1 ? 1 : 2);
}

// "3,000" is not the list of 3 and 0, and nobody times a size of 1 beside one of 500.
static bool has_thousands_separator(const Option *option, const char *text)
{
    for (const char *comma = strchr(text, ','); comma; comma = strchr(comma + 1, ',')) {
        bool after_one_digit = comma > text && isdigit((unsigned char)comma[-1]) &&
                               (comma == text + 1 || !isdigit((unsigned char)comma[-2]));
        bool sizes = option->offset == offsetof(Config, sweep.size);
        if (strspn(comma + 1, "0123456789") == 3 && (comma[1] == '0' || (sizes && after_one_digit)))
            return true;
    }
    return false;
}

static bool parse_list(const Option *option, const char *text, List *list)
{
    Text copy;
    char *rest = copy;
    snprintf(copy, sizeof copy, "%s", text);
    list->count = 0;
    for (char *item; (item = strsep(&rest, ","));) {
        item = text_trim(item);
        if (*item &&
            (list->count == MAX_LIST || !parse_list_item(option, item, list->items[list->count++])))
            return false;
    }
    return !has_thousands_separator(option, text);
}

bool value_parse(const Option *option, const char *text, void *field, char *expected, size_t size)
{
    int64_t *integer = field;
    expected[0] = '\0';
    if (strlen(text) >= sizeof(Text)) {
        snprintf(expected, size, "at most %zu bytes", sizeof(Text) - 1);
        return false;
    }
    if (option->kind != VALUE_TEXT && strcmp(option->fallback, "auto") == 0 &&
        strcasecmp(text, "auto") == 0) {
        *integer = AUTO;
        return true;
    }
    switch (option->kind) {
    case VALUE_INTEGER:
    case VALUE_BYTES:
    case VALUE_CHOICE:
        return option_parse_integer(option, text, integer, expected, size);
    case VALUE_SIZE:
        option_describe_range(option, "a share of memory such as 80%, or a whole number", expected,
                              size);
        return parse_share(text, field) ||
               (parse_integer(text, integer) && in_range(option, *integer));
    case VALUE_REAL:
        snprintf(expected, size, "a number that is not negative");
        return take_real(&text, field) && (!*text || strcmp(text, "%") == 0) &&
               *(double *)field >= 0;
    case VALUE_SECONDS:
        snprintf(expected, size, "a time above zero, such as 90, 10m or 2h, or none");
        *(double *)field = INFINITY;
        return strcasecmp(text, "none") == 0 || parse_seconds(text, field);
    case VALUE_SCALAR:
        snprintf(expected, size, "a finite number such as 1.5, 1e-3 or 2-4i");
        return parse_scalar(text, field);
    case VALUE_TEXT:
        snprintf(field, sizeof(Text), "%s",
                 *text && strcmp(text, "none") != 0 ? text : option->fallback);
        return true;
    default:
        option_describe_range(
            option,
            option->kind == VALUE_GRIDS
                ? "a comma list of up to 128 grids such as 2x4, with sides"
                : "a comma list of up to 128 numbers without thousands separators,",
            expected, size);
        return parse_list(option, text, field);
    }
}

static Label exact_real(double value)
{
    Label text = label("%.15g", value);
    return strtod(text.text, NULL) == value ? text : label("%.17g", value);
}

static json_t *scalar_to_json(Scalar value)
{
    if (cimag(value) == 0)
        return figure_json(creal(value));
    return json_sprintf("%s%s%si", exact_real(creal(value)).text, cimag(value) < 0 ? "" : "+",
                        exact_real(cimag(value)).text);
}

static json_t *choice_to_json(const char *choices, int64_t index)
{
    for (; index > 0; index--)
        choices += strcspn(choices, "|") + 1;
    return json_stringn(choices, strcspn(choices, "|"));
}

static json_t *list_to_json(const List *list)
{
    Text text = "";
    for (int item = 0; item < list->count; item++) {
        const int64_t *numbers = list->items[item];
        text_append(text, sizeof text, "%s%s", item ? ", " : "", numbers[0] == AUTO ? "auto" : "");
        for (int i = 0; i < 3 && numbers[i] != AUTO; i++)
            text_append(text, sizeof text, "%s%lld", i ? "x" : "", (long long)numbers[i]);
    }
    return text_json(list->count ? text : NULL);
}

json_t *value_to_json(const Option *option, const void *field)
{
    const int64_t *integer = field;
    switch (option->kind) {
    case VALUE_SIZE:
    case VALUE_INTEGER:
    case VALUE_BYTES:
        if (option->kind == VALUE_SIZE && *integer == AUTO)
            return json_null();
        if (option->kind == VALUE_SIZE && *integer == SHARE_OF_MEMORY)
            return json_sprintf("%.15g%%", 100 * ((const Size *)field)->share);
        return *integer == AUTO ? json_string("auto") : json_integer(*integer);
    case VALUE_CHOICE:
        return *integer == AUTO ? json_string("auto") : choice_to_json(option->choices, *integer);
    case VALUE_REAL:
    case VALUE_SECONDS:
        return figure_json(*(const double *)field);
    case VALUE_SCALAR:
        return scalar_to_json(*(const Scalar *)field);
    case VALUE_TEXT:
        return text_json(*(const char *)field ? field : NULL);
    default:
        return list_to_json(field);
    }
}
