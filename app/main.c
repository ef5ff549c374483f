#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "app/commands/commands.h"
#include "comm/task/toolkit.h"
#include "instrument/base/json.h"
#include "instrument/base/text.h"
#include "instrument/base/version.h"
#include "instrument/machine/launcher.h"
#include "instrument/machine/mpi_library.h"

static const Command *const COMMANDS[] = {&RUN_COMMAND,    &PLAN_COMMAND,    &PROFILE_COMMAND,
                                          &REPORT_COMMAND, &BENCH_COMMAND,   &DOCTOR_COMMAND,
                                          &SWEEP_COMMAND,  &COMPARE_COMMAND, &ACCELERATE_COMMAND};

static bool starts_a_program(const Command *command)
{
    return command == &PROFILE_COMMAND || command == &ACCELERATE_COMMAND;
}

// Under OMP_PROC_BIND, OpenMP pins this thread before main starts, and a program that gridmul
// starts would inherit that. A function in .preinit_array runs even earlier.
static cpu_set_t initial_cpus[MOST_CPUS / CPU_SETSIZE];

static void note_initial_cpus(void)
{
    sched_getaffinity(0, sizeof initial_cpus, initial_cpus);
}

__attribute__((section(".preinit_array"),
               used)) static void (*const BEFORE_LIBRARIES)(void) = note_initial_cpus;

static void print_keys(const Syntax *syntax)
{
    printf("\nKeys, %sas --section.key=value, with their defaults:\n",
           syntax->config_file != CONFIG_NONE ? "in a config file or " : "");
    for (const Option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++)
        if (option_selected(option, syntax->keys))
            printf("  --%s=%s%s%s%s\n        %s\n", option->name,
                   option->fallback[0] ? option->fallback : "none", option->choices ? "  (" : "",
                   option->choices ? option->choices : "", option->choices ? ")" : "",
                   option->help);
}

static void print_help(const Command *command, bool named)
{
    printf("Usage: %s\n\n%s.\n", command->usage, command->purpose);
    if (!named) {
        printf("\nCommands, each with its own --help:\n");
        for (int i = 0; i < COUNT_OF(COMMANDS); i++)
            printf("  %-12s%s\n", COMMANDS[i]->syntax.name, COMMANDS[i]->purpose);
    }
    print_keys(&command->syntax);
    printf("\nExit codes: 0 success, 1 the machine could not do it, 2 bad input, 3 verification\n"
           "failed, 128 + n stopped by signal n.%s\n",
           starts_a_program(command) ? " Once the program starts, the code is its own." : "");
}

// What follows --, or the program's name, is not gridmul's.
static bool has_flag(const Command *command, char **argv, const char *long_form,
                     const char *short_form)
{
    for (; *argv && strcmp(*argv, "--") != 0 && (!starts_a_program(command) || **argv == '-');
         argv++)
        if (strcmp(*argv, long_form) == 0 || strcmp(*argv, short_form) == 0)
            return true;
    return false;
}

// A first word that is no command is a config file, unless it looks like a misspelt command.
static bool is_misspelt_command(const char *word, Status *status)
{
    char names[128] = "", nearest[16];
    if (strpbrk(word, "./") || word[0] == '-' || access(word, F_OK) == 0)
        return false;
    for (int i = 0; i < COUNT_OF(COMMANDS); i++)
        text_append(names, sizeof names, "%s%s", i ? " " : "", COMMANDS[i]->syntax.name);
    nearest_word(word, names, nearest, sizeof nearest);
    status_set(status, EXIT_INPUT, "'%.200s' is neither a command nor a config file; %s %s%s", word,
               nearest[0] ? "did you mean" : "the commands are", nearest[0] ? nearest : names,
               nearest[0] ? "?" : "");
    return true;
}

static void prepare_process(void)
{
    // A write past ulimit -f should fail like any other, with a message.
    signal(SIGXFSZ, SIG_IGN);
    // A jobscript leaves this empty when SLURM gives no count, and LLVM's OpenMP would abort.
    const char *threads = getenv("OMP_NUM_THREADS");
    if (threads && !threads[0])
        unsetenv("OMP_NUM_THREADS");
}

int main(int argc, char **argv)
{
    const Command *command = &RUN_COMMAND;
    bool named = false, speaks = launcher_rank() == 0;
    Status status = {0};
    json_use_checked_memory();
    for (int i = 0; i < COUNT_OF(COMMANDS) && argc > 1; i++)
        if (strcmp(argv[1], COMMANDS[i]->syntax.name) == 0) {
            command = COMMANDS[i];
            named = true;
        }
    char **rest = argv + 1 + named;
    if (has_flag(command, rest, "--help", "-h")) {
        if (speaks)
            print_help(command, named);
        return 0;
    }
    if (has_flag(command, rest, "--version", "-V")) {
        if (speaks)
            printf("gridmul %s (%s, BLIS %s)\n", GRIDMUL_VERSION, mpi_library_name(),
                   blis_version());
        return 0;
    }
    if (!named && argc > 1 && is_misspelt_command(argv[1], &status))
        return launcher_report_once(&status);
    if (starts_a_program(command) || command == &SWEEP_COMMAND)
        sched_setaffinity(0, sizeof initial_cpus, initial_cpus);
    if (!starts_a_program(command))
        prepare_process();
    return command->main(&command->syntax, rest);
}
