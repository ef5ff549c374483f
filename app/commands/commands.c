#include "app/commands/commands.h"

#include <stdlib.h>

#include "instrument/base/report.h"
#include "instrument/machine/launcher.h"

int command_without_mpi(const Syntax *syntax, char **argv,
                        void (*work)(Config *config, const CommandLine *arguments, Status *status))
{
    Status status = {0};
    CommandLine arguments;
    if (launcher_rank() != 0)
        return 0;
    Config *config = config_create();
    if (arguments_parse(syntax, argv, &arguments, config, &status))
        work(config, &arguments, &status);
    free(config);
    status_check_stdout(&status);
    return status_report(&status);
}
