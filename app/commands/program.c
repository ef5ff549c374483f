#include "app/commands/program.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "app/job/outputs.h"
#include "instrument/base/text.h"
#include "instrument/machine/launcher.h"

void program_preload(const char *path)
{
    const char *earlier = getenv("LD_PRELOAD");
    // LD_PRELOAD cannot quote these, so such a path goes by an inherited descriptor.
    Label alias = strpbrk(path, " :$")
                      ? label("/proc/%d/fd/%d", (int)getpid(), open(path, O_RDONLY))
                      : (Label){""};
    char *preload = text_format("%s%s%s", earlier ? earlier : "", earlier ? ":" : "",
                                alias.text[0] ? alias.text : path);
    setenv("LD_PRELOAD", preload, 1);
    free(preload);
}

static bool preload_own_library(const char *name, Status *status)
{
    static const char *const PLACES[] = {"", "/../lib"};
    Text self = "", path;
    if (readlink("/proc/self/exe", self, sizeof self - 1) < 0)
        return status_fail(status, EXIT_MACHINE, "cannot find gridmul's own folder: %s",
                           strerror(errno));
    const char *folder = dirname(self);
    for (int i = 0; i < COUNT_OF(PLACES); i++) {
        snprintf(path, sizeof(Text), "%.4000s%s/%s", folder, PLACES[i], name);
        if (access(path, R_OK) != 0)
            continue;
        program_preload(path);
        return true;
    }
    return status_fail(status, EXIT_MACHINE,
                       "cannot find %s in %.4000s or in ../lib; run make, or make install", name,
                       folder);
}

void program_export_path(const char *variable, const char *path)
{
    char *folder = path[0] && path[0] != '/' ? getcwd(NULL, 0) : NULL;
    char *absolute = text_format("%s%s%s", folder ? folder : "", folder ? "/" : "", path);
    setenv(variable, absolute, 1);
    free(absolute);
    free(folder);
}

static void start_program(char **program, Status *status)
{
    // AddressSanitizer would refuse to start behind another library.
    char *sanitizer = text_format("%s:verify_asan_link_order=0",
                                  getenv("ASAN_OPTIONS") ? getenv("ASAN_OPTIONS") : "");
    setenv("ASAN_OPTIONS", sanitizer, 1);
    free(sanitizer);
    execvp(program[0], program);
    status_set(status, EXIT_INPUT, "cannot start %.2000s: %s%s", program[0], strerror(errno),
               strchr(program[0], '/') ? "" : "; write ./NAME for a program in this folder");
}

// Its arguments may name its own files.
static bool spares_program(const Config *config, char **program, Status *status)
{
    while (*program && outputs_spare(config, *program, status))
        program++;
    return !*program;
}

int program_run(const Syntax *syntax, char **argv, const char *library,
                bool (*prepare)(const Config *config, char **program, Status *status))
{
    Status status = {0};
    CommandLine arguments;
    Config *config = config_create();
    char **program = argv, *options[MAX_WORDS + 1] = {NULL};
    for (int i = 0; i < MAX_WORDS && *program && **program == '-' && strcmp(*program, "--") != 0;
         i++)
        options[i] = *program++;
    program += *program && strcmp(*program, "--") == 0;
    if (*program && text_ends_with(*program, ".ini"))
        status_set(&status, EXIT_INPUT,
                   "gridmul %s reads no config file; give its keys as --output.key=value",
                   syntax->name);
    else if (!*program)
        status_set(&status, EXIT_INPUT, "no program to %s; write gridmul %s -- PROGRAM ARGS",
                   syntax->name, syntax->name);
    // Every rank checks, because one that stopped alone would leave the rest waiting in MPI_Init.
    else if (arguments_parse(syntax, options, &arguments, config, &status) &&
             outputs_check(config, "output", &status) && spares_program(config, program, &status) &&
             preload_own_library(library, &status) && prepare(config, program, &status))
        start_program(program, &status);
    free(config);
    return launcher_report_once(&status);
}
