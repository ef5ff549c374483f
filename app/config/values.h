// Reading and writing one option's value.
#ifndef APP_CONFIG_VALUES_H
#define APP_CONFIG_VALUES_H

#include <jansson.h>

#include "app/config/option_table.h"

// On failure, `expected` says what would have been valid.
bool value_parse(const Option *option, const char *text, void *field, char *expected, size_t size);
json_t *value_to_json(const Option *option, const void *field);

#endif
