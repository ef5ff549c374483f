#include <stdlib.h>
#include <unistd.h>

#include "app/commands/commands.h"
#include "app/commands/preflight.h"
#include "app/commands/program.h"
#include "comm/task/toolkit.h"
#include "instrument/base/output_file.h"
#include "instrument/base/text.h"
#include "instrument/machine/launcher.h"
#include "instrument/tally/tally.h"

static bool instruct_drop_in(const Config *config, char **program, Status *status)
{
    PgemmSettings settings;
    if (config->output.json[0])
        program_export_path(PGEMM_REPORT_VARIABLE, config->output.json);
    const char *report = getenv(PGEMM_REPORT_VARIABLE);
    setenv(PGEMM_PRINT_VARIABLE, label("%d", (int)getpid()).text, 1);
    if (!pgemm_settings_read(&settings, status) ||
        (report && report[0] && !output_file_check(report, PGEMM_REPORT_VARIABLE, status)))
        return false;
    if (launcher_rank() == 0)
        preflight_drop_in(program);
    return true;
}

static int accelerate_main(const Syntax *syntax, char **argv)
{
    return program_run(syntax, argv, PGEMM_LIBRARY, instruct_drop_in);
}

const Command ACCELERATE_COMMAND = {
    {"accelerate", "output.json", "", 0, 0, CONFIG_NONE},
    "mpirun -n 4 gridmul accelerate [--output.json=FILE] -- PROGRAM ARGS",
    "Run a ScaLAPACK program with gridmul's routines; the report goes to stderr",
    accelerate_main};
