// ScaLAPACK's arguments, in the library's terms. No MPI.
#ifndef COMM_SCALAPACK_DESCRIPTORS_H
#define COMM_SCALAPACK_DESCRIPTORS_H

#include "comm/scalapack/fortran_call.h"
#include "comm/scalapack/host.h"

// Sets the request's options and sizes, and returns false, on every rank alike, for a call that is
// invalid or has a replicated operand. That includes descriptors of 8-byte integers, whose upper
// halves read as blocks of 0.
bool request_describe(const FortranCall *call, Request *request);
// The same, once the request has its grid. What only one rank can see to be wrong, such as a short
// leading dimension, sets `is_refused`.
bool request_fits_grid(const Host *host, const FortranCall *call, Request *request);
#endif
