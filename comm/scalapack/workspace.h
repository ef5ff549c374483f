// ScaLAPACK's work arrays. The library has a workspace of its own, but a program must get the same
// answers about these, and the same error when one is too short.
#ifndef COMM_SCALAPACK_WORKSPACE_H
#define COMM_SCALAPACK_WORKSPACE_H

#include "comm/scalapack/fortran_call.h"
#include "comm/scalapack/request.h"

// Makes the program's call again, to ScaLAPACK's routine.
typedef void (*Forward)(void *routine, const FortranCall *call);

bool workspace_is_query(const FortranCall *call);
// Collective, for a valid call that has work arrays. Asks ScaLAPACK, which leaves its answers in
// their first entries. False when one of this rank's is too short, or when ScaLAPACK has found the
// call invalid, said so, and set its `info`.
bool workspace_suffices(const FortranCall *call, const Request *request, void *routine,
                        Forward forward);

#endif
