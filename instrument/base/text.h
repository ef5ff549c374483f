// Building strings, and writing quantities the way people read them.
#ifndef INSTRUMENT_BASE_TEXT_H
#define INSTRUMENT_BASE_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

// The caller frees the result.
__attribute__((format(printf, 1, 2))) char *text_format(const char *format, ...);
__attribute__((format(printf, 1, 0))) char *text_vformat(const char *format, va_list arguments);
// Appends to a fixed buffer, cutting off what does not fit.
__attribute__((format(printf, 3, 4))) void text_append(char *buffer, size_t size,
                                                       const char *format, ...);
// Cuts white space from both ends, in place.
char *text_trim(char *text);
bool text_ends_with(const char *text, const char *suffix);
// The length of the valid UTF-8 character at `text`, or 0.
int text_utf8_length(const char *text);

// Writes `text` between `quote`s, with `escape` before each one inside it.
void text_write_quoted(FILE *out, const char *text, char quote, const char *escape);
// Quotes `word` if a shell would change it.
void text_write_shell_word(FILE *out, const char *word);

// Short text returned by value, so that a call can stand among printf's arguments.
typedef struct {
    char text[48];
} Label;

__attribute__((format(printf, 1, 2))) Label label(const char *format, ...);
// NaN stands for a figure that could not be measured, and reads "unavailable".
Label label_number(double value, int digits);
Label label_fixed(double value, int decimals);
Label label_bytes(double bytes);
Label label_seconds(double seconds);
Label label_percent(double share);

#endif
