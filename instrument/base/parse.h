// Numbers and words, as people write them in settings.
#ifndef INSTRUMENT_BASE_PARSE_H
#define INSTRUMENT_BASE_PARSE_H

#include <stdbool.h>
#include <stdint.h>

// Moves `text` past the number and any spaces.
bool take_real(const char **text, double *value);
bool parse_integer(const char *text, int64_t *value);
// As 4096, 64MB or 8GiB.
bool parse_bytes(const char *text, int64_t *value);
// The position of `word` among `choices`, which are separated by |, or -1.
int choice_index(const char *choices, const char *word);
// The same, and "off|on" takes its usual synonyms.
bool parse_choice(const char *choices, const char *text, int64_t *value);

#endif
