#include "instrument/base/parse.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

// Decimal only: strtod alone would also take hexadecimal, inf and nan.
bool take_real(const char **text, double *value)
{
    char *end;
    *value = strtod(*text, &end);
    size_t length = (size_t)(end - *text);
    bool plain = length > 0 && strspn(*text, "0123456789+-.eE") >= length && isfinite(*value);
    *text = end + strspn(end, " ");
    return plain;
}

bool parse_integer(const char *text, int64_t *value)
{
    char *end;
    errno = 0;
    *value = strtoll(text, &end, 10);
    if (end > text && *end == '\0')
        return errno == 0;
    // 1e3 is a thousand. 3.000 might be three or three thousand, so it is refused.
    double real;
    if (!strpbrk(text, "eE") || !take_real(&text, &real) || *text || real != floor(real) ||
        fabs(real) > 0x1p53)
        return false;
    *value = (int64_t)real;
    return true;
}

bool parse_bytes(const char *text, int64_t *value)
{
    static const char PREFIXES[] = "kmgtp";
    double amount;
    if (parse_integer(text, value))
        return true;
    if (!take_real(&text, &amount) || !*text)
        return false;
    const char *prefix = strchr(PREFIXES, tolower((unsigned char)*text));
    text += prefix != NULL;
    bool decimal = strcasecmp(text, "b") == 0;
    if (!decimal && !(prefix && (!*text || strcasecmp(text, "ib") == 0)))
        return false;
    amount *= pow(decimal ? 1000 : 1024, prefix ? (double)(prefix - PREFIXES) + 1 : 0);
    *value = fabs(amount) < 9e18 ? llround(amount) : INT64_MAX;
    return true;
}

int choice_index(const char *choices, const char *word)
{
    size_t length = strlen(word);
    for (int index = 0; *choices; index++) {
        size_t span = strcspn(choices, "|");
        if (span == length && strncasecmp(choices, word, length) == 0)
            return index;
        choices += span + (choices[span] == '|');
    }
    return -1;
}

bool parse_choice(const char *choices, const char *text, int64_t *value)
{
    *value = choice_index(choices, text);
    if (*value < 0 && strcmp(choices, "off|on") == 0) {
        int index = choice_index("no|yes|false|true|0|1", text);
        *value = index < 0 ? -1 : index % 2;
    }
    return *value >= 0;
}
