// Runs a multiply on the caller's matrices, slab by slab: redistributes the operands that the plan
// does not use in place, multiplies, and brings C back.
#ifndef COMM_SUMMA_STAGING_H
#define COMM_SUMMA_STAGING_H

#include "comm/summa/executor.h"

// It runs on the executor in comm/summa/executor.h. C must be column-major. Returns the most
// additions that any term of an entry of C passes through.
int64_t staging_multiply(Executor *executor, const Gemm *gemm);

#endif
