// The one OpenMP parallel region. Every thread's work is timed, since libgomp has no tool
// interface.
#ifndef KERNELS_MATRIX_TEAM_H
#define KERNELS_MATRIX_TEAM_H

#include <stdint.h>

typedef void (*TeamTask)(void *context, int thread, int threads);

// Thread 0 is the caller, so it alone may call MPI.
void team_run(const char *name, int threads, TeamTask task, void *context);
// How many of `threads` are worth waking to move `bytes`.
int team_size_for(int64_t bytes, int threads);
// How many threads OpenMP really starts when asked for `threads`.
int team_size_granted(int threads);

#endif
