// A triangular solve for a few right-hand sides, by the fan-in method: the triangle stays where it
// is, and each rank adds up the terms of its own entries. A step sums those for a few columns over
// all ranks. One rank then solves with their diagonal block, and broadcasts the result. With r
// sides of length n, that is r n^2 flops, and a rank handles about 4 r n entries in messages.
#ifndef COMM_FACTOR_FAN_IN_H
#define COMM_FACTOR_FAN_IN_H

#include "comm/summa/executor.h"

// It runs on the executor in comm/summa/executor.h. b = b inverse(triangle), in any layouts.
void solve_by_fan_in(Executor *executor, const Matrix *triangle, const Matrix *b);

#endif
