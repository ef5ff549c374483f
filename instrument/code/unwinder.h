// Unwinds captured stacks of this process. One thread only.
#ifndef INSTRUMENT_CODE_UNWINDER_H
#define INSTRUMENT_CODE_UNWINDER_H

#include "instrument/code/capture.h"

enum { MOST_ENTRIES = 4 };

// How a thread came from the program's innermost frame to where it was.
typedef struct {
    bool complete;    // whether the stack could be followed back to the program
    uintptr_t caller; // the call that led into the captured library, from outside it and the
                      // runtimes; or 0
    // The function by which the program entered a library, that by which this entered the next, and
    // so on. MPI and the runtimes do not count.
    uintptr_t entries[MOST_ENTRIES];
    int entry_count;
} Trail;

Trail unwinder_follow(const Capture *capture);

#endif
