// Makes a signal to any rank one to the whole job.
#ifndef APP_JOB_SIGNALS_H
#define APP_JOB_SIGNALS_H

#include "comm/task/toolkit.h"

// Collective, once in a process. From now on each rank can tell the root, and the root all ranks.
void signals_connect(const World *world);

#endif
