// Decides whether gridmul or ScaLAPACK runs a call. Every rank of a grid decides alike.
#ifndef COMM_SCALAPACK_DISPATCH_H
#define COMM_SCALAPACK_DISPATCH_H

#include "comm/scalapack/descriptors.h"

// What the drop-in has found out about one routine in one type.
typedef struct {
    _Atomic bool is_known;
    void *scalapack;              // ScaLAPACK's own, or NULL
    void *_Atomic for_small_calls; // the same, if small calls need only be forwarded
} Entry;

// Makes the program's call again, to ScaLAPACK's routine.
typedef void (*Forward)(void *routine, const FortranCall *call);

// `caller` is an address in the code that called.
void dispatch_learn(Entry *entry, const char *symbol, const void *caller);
void dispatch(const Entry *entry, const FortranCall *call, double least_terms, Forward forward);

#endif
