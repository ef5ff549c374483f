// The table of options. It drives the INI reader, the command line, --help, the record's `config`
// and docs/configuration.md.
#ifndef APP_CONFIG_OPTION_TABLE_H
#define APP_CONFIG_OPTION_TABLE_H

#include <stddef.h>

#include "app/config/config.h"

typedef enum {
    VALUE_INTEGER,
    VALUE_SIZE,
    VALUE_BYTES,
    VALUE_REAL,
    VALUE_SECONDS,
    VALUE_SCALAR,
    VALUE_CHOICE,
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

extern const Option OPTIONS[];
extern const int OPTION_COUNT;

#endif
