// Tells the user of a failure.
#ifndef INSTRUMENT_BASE_REPORT_H
#define INSTRUMENT_BASE_REPORT_H

#include "instrument/base/status.h"

// Fails if what was printed could not be written, as on a full disk.
void status_check_stdout(Status *status);
// Prints the message, if there is one, and returns the exit code.
int status_report(const Status *status);

#endif
