// Names the wrapped calls, without needing mpi.h.
#ifndef INSTRUMENT_PROFILE_ROUTINE_H
#define INSTRUMENT_PROFILE_ROUTINE_H

#include <stdint.h>

#include "instrument/code/linker.h"

typedef enum {
    KIND_POINT_TO_POINT,
    KIND_COMPLETION,
    KIND_COLLECTIVE,
    KIND_MANAGEMENT,
    KIND_ONE_SIDED,
    KIND_FILE,
    KIND_SYSTEM // not MPI's
} CallKind;

typedef enum { ACCESS_NONE, ACCESS_READ, ACCESS_WRITE, ACCESS_OTHER, ACCESSES } FileAccess;
typedef enum { ENTRY_MPI, ENTRY_PMPI } Entry;

typedef struct {
    const char *name;
    CallKind kind;
    FileAccess access;
    AnyFunction _Atomic next[2];
} Callee;

typedef struct {
    const Callee *routine; // NULL while the thread runs the program's own code
    int64_t bytes;
    bool failed;    // an error handler has run, whatever the call goes on to return
    int owed_error; // what it would have returned but for a handler of the profiler's
} CallInProgress;

// The initial-exec model is the fast one, and the only one that a signal handler may read.
#define FAST_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))
#define EXPORTED __attribute__((visibility("default")))

extern FAST_THREAD_LOCAL CallInProgress call_in_progress;

// The definition of `name` in the next library that has one, or NULL. Async-signal-safe.
AnyFunction next_definition(const char *name);
void find_next_function(Callee *routine);

// The function that a wrapper hands on to: another tool's, or the MPI library's.
static inline AnyFunction next_function(Callee *routine, Entry entry)
{
    if (!routine->next[ENTRY_PMPI])
        find_next_function(routine);
    return routine->next[entry];
}

#endif
