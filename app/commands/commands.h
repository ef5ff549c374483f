#ifndef APP_COMMANDS_COMMANDS_H
#define APP_COMMANDS_COMMANDS_H

#include "app/config/arguments.h"

typedef struct {
    Syntax syntax;
    const char *usage, *purpose;
    // `argv` has no program or command name. Returns the exit code.
    int (*main)(const Syntax *syntax, char **argv);
} Command;

extern const Command RUN_COMMAND, PLAN_COMMAND, PROFILE_COMMAND, REPORT_COMMAND, BENCH_COMMAND,
    DOCTOR_COMMAND, SWEEP_COMMAND, COMPARE_COMMAND, ACCELERATE_COMMAND;

// For a command that does not start MPI: reads the arguments and calls `work`. Under a launcher,
// the first rank alone does.
int command_without_mpi(const Syntax *syntax, char **argv,
                        void (*work)(Config *config, const CommandLine *arguments, Status *status));

#endif
