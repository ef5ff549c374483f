// Decides whether gridmul or ScaLAPACK runs a call. Every rank of a grid decides alike.
#ifndef COMM_SCALAPACK_DISPATCH_H
#define COMM_SCALAPACK_DISPATCH_H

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
void *dispatch_scalapack(const Entry *entry, const char *name, const char *reason);
void dispatch(const Entry *entry, const FortranCall *call, double least_terms, Forward forward);

#endif
