// Copies between this process's memory and another's, while that one goes on with its work.
#ifndef KERNELS_REMOTE_H
#define KERNELS_REMOTE_H

#include <sys/types.h>

#include "kernels/factor.h"

// Equally spaced stretches of the other process's memory. Here they lie end to end.
typedef struct {
    char *data;
    int64_t count, bytes, step;
} Runs;

Runs runs_of(const Factor *factor);
// `factor` as it is once its runs have been read to `local`.
Factor factor_moved(Factor factor, char *local);
// In seconds, roughly.
double remote_cost(Runs runs);

// These set errno when they fail.
bool remote_read(pid_t process, Runs runs, char *local);
bool remote_write(pid_t process, Runs runs, char *local);

#endif
