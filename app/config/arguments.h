// The command line: --section.key=value, a few short forms, and plain words.
#ifndef APP_CONFIG_ARGUMENTS_H
#define APP_CONFIG_ARGUMENTS_H

#include "app/config/options.h"

enum { MAX_WORDS = 32 };

typedef struct {
    const char *name;
    const char *keys;  // the sections and keys that the command uses
    const char *flags; // its switches, as "--dry-run --slurm"
    int least_words, most_words;
    enum { CONFIG_NONE, CONFIG_FIRST_WORD, CONFIG_BY_ENDING } config_file;
} Syntax;

typedef struct {
    int word_count;
    const char *words[MAX_WORDS];
    unsigned flags; // a bit for each of Syntax.flags, in order
} CommandLine;

// Reads the config file, if one is named, and then the options, which beat it.
// `argv` has no program or command name, and ends with NULL.
bool arguments_parse(const Syntax *syntax, char **argv, CommandLine *arguments, Config *config,
                     Status *status);

#endif
