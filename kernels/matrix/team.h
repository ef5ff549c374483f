// The one OpenMP parallel region. Every thread's work is timed, since libgomp has no tool
// interface.
#ifndef KERNELS_MATRIX_TEAM_H
#define KERNELS_MATRIX_TEAM_H

#include <stdint.h>

typedef void (*TeamTask)(void *context, int thread, int threads);

// Between these two, the calling thread and its teams do not trap on floating-point exceptions.
// Afterwards the calling program has its own traps and flags again, on every thread.
void traps_hold(void);
void traps_restore(void);

// Starts as many of `threads` as the system has room for, and returns how many that is. OpenMP
// ends the process when it cannot start a thread, so no team may be larger.
int team_start(int threads);
// Thread 0 is the caller, so it alone may call MPI.
void team_run(const char *name, int threads, TeamTask task, void *context);
// How many of `threads` are worth waking to move `bytes`.
int team_size_for(int64_t bytes, int threads);
// How many threads OpenMP's own limits leave of `threads`.
int team_size_granted(int threads);

#endif
