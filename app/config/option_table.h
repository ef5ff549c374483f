// The table of options. It drives the INI reader, the command line, --help, the record's `config`
// and docs/configuration.md.
#ifndef APP_CONFIG_OPTION_TABLE_H
#define APP_CONFIG_OPTION_TABLE_H

#include "app/config/config.h"

extern const Option OPTIONS[];
extern const int OPTION_COUNT;

#endif
