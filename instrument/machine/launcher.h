// What the launcher's environment says, with or without MPI.
#ifndef INSTRUMENT_MACHINE_LAUNCHER_H
#define INSTRUMENT_MACHINE_LAUNCHER_H

#include "instrument/base/status.h"

// 0 without a launcher.
int launcher_rank(void);
const char *launcher_name(void);
bool launched_by_srun(void);
// Fails when a launcher started several processes and MPI did not join them.
bool launcher_matches(int world_size, const char *library, Status *status);
// For a failure that every process meets on its own, outside one MPI world: the first prints it.
// Returns the exit code.
int launcher_report_once(const Status *status);

#endif
