#include <stdlib.h>
#include <unistd.h>

#include "app/commands/commands.h"
#include "app/commands/linkage.h"
#include "app/commands/program.h"
#include "instrument/base/json.h"
#include "instrument/base/output_file.h"
#include "instrument/base/text.h"
#include "instrument/machine/mpi_library.h"
#include "instrument/preload/settings.h"

// The profiler brings gridmul's MPI along. That would hide one of the same ABI and another name
// that the program reaches only through its libraries.
static void keep_own_mpi(const char *name)
{
    Linkage program;
    if (!linkage_read(name, &program))
        return;
    const char *first = linkage_mpi(&program, 0), *second = linkage_mpi(&program, 1);
    if (second && mpi_is_ours(first) && mpi_abi_of(first) == mpi_abi_of(second))
        program_preload(second);
    linkage_free(&program);
}

static bool instruct_profiler(const Config *config, char **program, Status *status)
{
    json_t *output = config_to_json(config, "output.profile");
    setenv(SETTING_DETAIL, get_text(output, "output.profile"), 1);
    setenv(SETTING_PROCESS, label("%d", (int)getpid()).text, 1);
    program_export_path(SETTING_JSON, config->output.json);
    program_export_path(SETTING_HTML, config->output.html);
    program_export_path(SETTING_TRACE, config->output.trace);
    setenv(SETTING_EARLIER, first_output_identity().text, 1);
    json_decref(output);
    keep_own_mpi(program[0]);
    return status->code == 0;
}

static int profile_main(const Syntax *syntax, char **argv)
{
    return program_run(syntax, argv, "libgridmul-profile.so", instruct_profiler);
}

const Command PROFILE_COMMAND = {
    {"profile", "output.json output.html output.trace output.profile", "", 0, 0, CONFIG_NONE},
    "mpirun -n 4 gridmul profile [--output.key=value ...] -- PROGRAM ARGS",
    "Profile any MPI program, on all of its ranks; the report goes to stderr",
    profile_main};
