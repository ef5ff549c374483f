#include "instrument/base/text.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "instrument/base/memory.h"

char *text_vformat(const char *format, va_list arguments)
{
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        out_of_memory();
    return text;
}

char *text_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_vformat(format, arguments);
    va_end(arguments);
    return text;
}

void text_append(char *buffer, size_t size, const char *format, ...)
{
    size_t used = strlen(buffer);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(buffer + used, size - used, format, arguments);
    va_end(arguments);
}

char *text_trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    return text;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && strcasecmp(text + length - suffix_length, suffix) == 0;
}

int text_utf8_length(const char *text)
{
    static const uint32_t SMALLEST[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return 0;
    int length = 2 + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    uint32_t code = bytes[0] & (0x7fU >> length);
    for (int i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    bool surrogate = code >= 0xd800 && code < 0xe000;
    return code < SMALLEST[length] || code > 0x10ffff || surrogate ? 0 : length;
}

void text_write_quoted(FILE *out, const char *text, char quote, const char *escape)
{
    fputc(quote, out);
    for (; *text; text++)
        fprintf(out, "%s%c", *text == quote ? escape : "", *text);
    fputc(quote, out);
}

void text_write_shell_word(FILE *out, const char *word)
{
    static const char PLAIN[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@%";
    if (word[0] && !word[strspn(word, PLAIN)])
        fputs(word, out);
    else
        text_write_quoted(out, word, '\'', "'\\'");
}

Label label(const char *format, ...)
{
    Label result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

Label label_fixed(double value, int decimals)
{
    return isfinite(value) ? label("%.*f", decimals, value) : label("unavailable");
}

Label label_number(double value, int digits)
{
    // %g would turn 2793 into 2.79e+03.
    bool whole = fabs(value) >= pow(10, digits) - 0.5 && fabs(value) < 1e12;
    return whole || !isfinite(value) ? label_fixed(value, 0) : label("%.*g", digits, value);
}

static Label with_unit(double value, const char *unit)
{
    Label number = label_number(value, 3);
    return isfinite(value) ? label("%s %s", number.text, unit) : number;
}

Label label_bytes(double bytes)
{
    static const char *const UNITS[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
    int unit = 0;
    for (; bytes >= 999.5 && unit + 1 < COUNT_OF(UNITS); unit++)
        bytes /= 1000;
    return with_unit(bytes, UNITS[unit]);
}

Label label_seconds(double seconds)
{
    double size = fabs(seconds);
    if (size > 0 && size < 1e-3)
        return with_unit(seconds * 1e6, "us");
    return size > 0 && size < 1 ? with_unit(seconds * 1e3, "ms") : with_unit(seconds, "s");
}

Label label_percent(double share)
{
    return isfinite(share) ? label("%.1f%%", 100 * share) : label_fixed(share, 0);
}
