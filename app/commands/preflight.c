#include "app/commands/preflight.h"

#include <stdlib.h>
#include <string.h>

#include "app/commands/linkage.h"
#include "instrument/base/text.h"
#include "instrument/machine/mpi_library.h"
#include "instrument/record/replaced.h"

#define WARNING "gridmul: warning: nothing will be accelerated: "

static bool is_blacs(const char *symbol)
{
    return strcmp(symbol, "blacs_gridinfo_") == 0;
}

static bool starts_other_code(const char *symbol)
{
    return strcmp(symbol, "dlopen") == 0 || strncmp(symbol, "exec", strlen("exec")) == 0 ||
           strncmp(symbol, "Py", strlen("Py")) == 0;
}

// The drop-in is among the libraries, and has the routines but no BLACS.
static bool calls_shared_scalapack(const Linkage *program)
{
    bool found = file_has_symbol(program->path, SYMBOL_IMPORTED, drop_in_replaces);
    if (!found && file_has_symbol(program->path, SYMBOL_DEFINED, drop_in_replaces))
        return false;
    for (size_t i = 0; i < program->libraries.count && !found; i++)
        found = file_has_symbol(program->libraries.items[i], SYMBOL_EXPORTED, is_blacs);
    return found;
}

static bool contains_scalapack(const Linkage *program)
{
    return file_has_symbol(program->path, SYMBOL_DEFINED, drop_in_replaces) ||
           file_has_text(program->path, "BLACS ERROR");
}

// Commands such as env, numactl and gridmul profile start the program that their arguments name.
static bool may_start_another(const Linkage *program)
{
    char *self = realpath("/proc/self/exe", NULL);
    bool is_gridmul = self && strcmp(self, program->path) == 0;
    free(self);
    return is_gridmul || (!linkage_mpi(program, 0) && !contains_scalapack(program) &&
                          file_has_symbol(program->path, SYMBOL_IMPORTED, starts_other_code));
}

static void warn_of_scalapack(const char *name, const Linkage *program, char **command)
{
    if (calls_shared_scalapack(program))
        return;
    if (contains_scalapack(program)) {
        fprintf(stderr,
                WARNING "%s has a static ScaLAPACK, whose calls cannot be taken over. Link it "
                        "again with a shared one. To "
                        "keep the static one, and gain in p?gemm only: mpifort ... -lgridmul-pgemm "
                        "-lscalapack\n",
                name);
        return;
    }
    fprintf(stderr,
            WARNING "%s has no ScaLAPACK, unless it loads one later. If it can use one, build it "
                    "with -lscalapack. To see where its time goes: gridmul profile --",
            name);
    for (; *command; command++) {
        fputc(' ', stderr);
        text_write_shell_word(stderr, *command);
    }
    fputc('\n', stderr);
}

void preflight_drop_in(char **command)
{
    Linkage program;
    // A script could start anything.
    if (!linkage_read(*command, &program))
        return;
    while (may_start_another(&program)) {
        linkage_free(&program);
        while (*++command && !linkage_read(*command, &program))
            continue;
        if (!*command)
            return;
    }
    const char *mpi = linkage_mpi(&program, 0);
    char *mismatch = mpi ? mpi_mismatch(*command, mpi) : NULL;
    if (mismatch)
        fprintf(stderr, WARNING "%s\n", mismatch);
    warn_of_scalapack(*command, &program, command);
    free(mismatch);
    linkage_free(&program);
}
