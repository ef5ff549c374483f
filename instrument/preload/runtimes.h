// Joins each object to the OpenMP runtime that it would use without the profiler. A process may
// have several, under any names, and may close them again.
//
// A return address does not tell who called, because of tail calls. So the first call, which is
// known by the body that it passes, points the object's own slots for libgomp's functions at
// wrappers that belong to its runtime. That knowledge goes away with the object.
#ifndef INSTRUMENT_PRELOAD_RUNTIMES_H
#define INSTRUMENT_PRELOAD_RUNTIMES_H

#include "instrument/code/linker.h"

// Objects of further runtimes call them directly, and are not timed.
enum { MOST_RUNTIMES = 4 };

typedef struct {
    const char *name;
    AnyFunction wrappers[MOST_RUNTIMES];
    AnyFunction _Atomic targets[MOST_RUNTIMES]; // what each wrapper hands on to
} Hook;

// Returns the function that a call of `called` was meant for, or NULL if no runtime has it. `hooks`
// ends with NULL.
AnyFunction runtimes_bind(Hook *const *hooks, const Hook *called, uintptr_t body, uintptr_t caller);

#endif
