// A row in a table of options, and the parsing of the kinds of value that are one integer.
#ifndef INSTRUMENT_BASE_OPTION_H
#define INSTRUMENT_BASE_OPTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The value of a number or a choice that is left to gridmul.
enum { AUTO = -1 };
enum { OFF, ON };

typedef enum {
    VALUE_INTEGER,
    VALUE_BYTES,
    VALUE_CHOICE,
    VALUE_SIZE,
    VALUE_REAL,
    VALUE_SECONDS,
    VALUE_SCALAR,
    VALUE_TEXT,
    VALUE_LIST,
    VALUE_SIZES,
    VALUE_GRIDS
} ValueKind;

typedef struct {
    const char *name;
    ValueKind kind;
    size_t offset;
    const char *fallback; // the default; "auto" also makes that word a valid value
    int64_t low, high;
    const char *choices; // separated by |, in the order of their enum
    const char *help;
} Option;

// Writes "`what` from LOW to HIGH".
void option_describe_range(const Option *option, const char *what, char *text, size_t size);
// For an integer, bytes or a choice. `expected` gets the words for a message about a bad value.
bool option_parse_integer(const Option *option, const char *text, int64_t *value, char *expected,
                          size_t size);

#endif
