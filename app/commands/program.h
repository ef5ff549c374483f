// Replaces this process by the user's program, with a library preloaded, so that the program keeps
// its own standard streams, signals and exit code.
#ifndef APP_COMMANDS_PROGRAM_H
#define APP_COMMANDS_PROGRAM_H

#include "app/config/arguments.h"

// `argv` is options, perhaps --, and the program. `prepare` sets its environment, once `library` is
// in it. Returns only on a failure, with the exit code.
int program_run(const Syntax *syntax, char **argv, const char *library,
                bool (*prepare)(const Config *config, char **program, Status *status));
// Adds to the end of LD_PRELOAD.
void program_preload(const char *path);
// Makes the path absolute, since the program may change its working directory.
void program_export_path(const char *variable, const char *path);

#endif
