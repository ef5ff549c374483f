// What becomes of a call to one of entries.c's functions. In the drop-in, dispatch.c decides
// whether gridmul or ScaLAPACK runs it, and every rank of a grid decides alike. The profiler has
// profiler/watch.c in its place.
#ifndef COMM_SCALAPACK_DISPATCH_H
#define COMM_SCALAPACK_DISPATCH_H

#include <stdio.h>
#include <stdlib.h>

#include "comm/scalapack/workspace.h"

// What the drop-in has found out about one routine in one type.
typedef struct {
    _Atomic bool is_known;
    void *scalapack;               // ScaLAPACK's own, or NULL
    void *_Atomic for_small_calls; // the same, if small calls need only be forwarded
} Entry;

// `caller` is an address in the code that called.
void dispatch_learn(Entry *entry, const char *symbol, const void *caller);
// ScaLAPACK's own routine. Without one it ends the program, and gives `reason` as the cause.
static inline void *dispatch_scalapack(const Entry *entry, const char *name, const char *reason)
{
    if (entry->scalapack)
        return entry->scalapack;
    fprintf(stderr,
            ERROR_PREFIX
            "a %s call cannot be handled (%s), and there is no shared ScaLAPACK to take it\n",
            name, reason);
    exit(EXIT_INPUT);
}

void dispatch(const Entry *entry, const FortranCall *call, double least_terms, Forward forward);
// True inside a forwarded call whose own calls must stay with ScaLAPACK too.
bool dispatch_is_bypassed(void);

#endif
