// Verification of routines whose errors are bounded by the norm of a matrix, and not entry by
// entry. Both are operations.
#ifndef COMM_FACTOR_NEARNESS_H
#define COMM_FACTOR_NEARNESS_H

#include "comm/summa/executor.h"

// Every rank gets the largest real or imaginary part of the stored entries, or NaN if one is NaN.
void find_largest(Executor *executor, const Matrix *matrix, double *largest);
// Fails the call unless two plain matrices differ by no more than the rounding errors of a stable
// method. `found` is overwritten, and `what` names the difference in the message.
void verify_nearness(Executor *executor, const Matrix *found, const Matrix *expected,
                     const char *what);

#endif
