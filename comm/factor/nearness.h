// Verification of routines whose errors are bounded by the norm of a matrix, and not entry by
// entry. Both run on the executor in comm/summa/executor.h.
#ifndef COMM_FACTOR_NEARNESS_H
#define COMM_FACTOR_NEARNESS_H

#include "comm/summa/executor.h"

// Fails the call unless two plain matrices differ by no more than the rounding errors of a stable
// method on the input `scale`. `found` is overwritten, and `what` names the difference in the
// message.
void verify_nearness(Executor *executor, const Matrix *found, const Matrix *expected,
                     const Matrix *scale, const char *what);
// The same for Q^H Q - I.
void verify_orthogonality(Executor *executor, const Matrix *q, const char *what);

#endif
