// Verification, for gridmul_verify and for run.verify.
#ifndef COMM_API_CHECK_H
#define COMM_API_CHECK_H

#include "comm/api/context.h"

// Of the workspace.
int64_t check_bytes(const Call *call);
// Collective, once every rank has reserved that. Fails the status for a wrong result.
void check_call(gridmul_context *context, const Call *call, const Distributed *initial_c);

#endif
