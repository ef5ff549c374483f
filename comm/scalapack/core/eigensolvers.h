// What ScaLAPACK's eigensolvers add to the library's: eigenvalues between two bounds, and the
// counts and lists that they return.
#ifndef COMM_SCALAPACK_CORE_EIGENSOLVERS_H
#define COMM_SCALAPACK_CORE_EIGENSOLVERS_H

#include "comm/api/call.h"

void run_eigensolver(Call *call);

#endif
