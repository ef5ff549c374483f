// What is to be multiplied: the config and the files' headers, reconciled.
#ifndef APP_PLAN_PROBLEM_H
#define APP_PLAN_PROBLEM_H

#include "app/config/options.h"
#include "app/io/matrix_file.h"
#include "comm/task/task.h"

// Probes the input files and settles the config's sizes and type. Adds to `warnings`. Sizes
// that go by a share of memory are left as SHARE_OF_MEMORY, for the plan.
bool problem_resolve(Config *config, MatrixFile files[OPERANDS], json_t *warnings, Status *status);

#endif
