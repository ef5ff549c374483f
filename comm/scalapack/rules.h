// What each routine asks of its arguments.
#ifndef COMM_SCALAPACK_RULES_H
#define COMM_SCALAPACK_RULES_H

#include "comm/scalapack/fortran_call.h"
#include "comm/scalapack/request.h"

// Sets the arguments that the function implies. False for a call that ScaLAPACK would refuse and
// the library would not. The library checks the letters.
bool request_follow_rule(const FortranCall *call, Request *request);

#endif
