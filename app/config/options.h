// Finding, setting and writing options.
#ifndef APP_CONFIG_OPTIONS_H
#define APP_CONFIG_OPTIONS_H

#include <jansson.h>
#include <stdio.h>

#include "app/config/option_table.h"
#include "instrument/base/status.h"

// The sections that describe one run, separated by spaces.
#define RUN_SECTIONS "matrix grid summa run output"

// `place` starts any message, as "run.ini:3: ". Names match in any letter case. A retired key in a
// file, which is when there is a place, gives NULL and no error.
const Option *option_find(const char *name, const char *place, Status *status);
bool option_section_exists(const char *section);
// `selection` lists sections and full names, separated by spaces.
bool option_selected(const Option *option, const char *selection);
// Of `candidates`, separated by spaces, the most like `word`; "" if none is close.
void nearest_word(const char *word, const char *candidates, char *nearest, size_t size);

// The caller frees it.
Config *config_create(void);
bool config_set(Config *config, const Option *option, const char *text, int origin, Status *status);
bool config_is_given(const Config *config, const char *name);
bool config_is_from_command_line(const Config *config, const char *name);
// As "run.ini:3: grid.rows". The text lasts until the next call.
const char *config_place(const Config *config, const char *name);

json_t *config_to_json(const Config *config, const char *selection);
// Writes a record's `config` as an INI file. A FileWriter.
void config_write_ini(FILE *out, const void *config_json);

#endif
