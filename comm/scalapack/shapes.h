// What each routine asks of its arguments.
#ifndef COMM_SCALAPACK_SHAPES_H
#define COMM_SCALAPACK_SHAPES_H

#include "comm/scalapack/fortran_call.h"
#include "comm/scalapack/request.h"

// Sets the sizes of the request's matrices, and the arguments that the routine implies. False for a
// call that ScaLAPACK would refuse and the library would not. The library checks the letters.
bool request_shape(const FortranCall *call, Request *request);

#endif
