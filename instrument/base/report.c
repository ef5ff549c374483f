#include "instrument/base/report.h"

#include <stdio.h>

void status_check_stdout(Status *status)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        status_set(status, EXIT_MACHINE, "cannot write to standard output");
}

int status_report(const Status *status)
{
    fflush(stdout);
    if (status->code != 0 && status->message[0])
        fprintf(stderr, ERROR_PREFIX "%s\n", status->message);
    return status->code;
}
