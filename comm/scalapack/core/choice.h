// Decides, for GRIDMUL_PGEMM=auto, whether gridmul would run a call faster than ScaLAPACK.
#ifndef COMM_SCALAPACK_CORE_CHOICE_H
#define COMM_SCALAPACK_CORE_CHOICE_H

#include "comm/api/context.h"
#include "comm/scalapack/request.h"

// Local. It rests on the calls that the context has seen and on no measurement, so the answer is
// the same on every rank and in every run. It also sets the request's `saving`.
bool choice_is_gridmul(gridmul_context *context, Request *request);

#endif
