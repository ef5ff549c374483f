#ifndef COMM_TASK_INVOCATION_H
#define COMM_TASK_INVOCATION_H

#include "comm/api/frame.h"
#include "comm/task/task.h"

// For the task's factorization, whose output is A, or else for the routine that gives its result.
Arguments invocation_arguments(const Invocation *with, bool factors);

#endif
