// Sweeps and row swaps need a block-cyclic matrix, whose blocks are short enough to keep all ranks
// busy. A matrix that is not one is copied, which costs a redistribution each way. These run on the
// executor in comm/summa/executor.h.
#ifndef COMM_FACTOR_BORROW_H
#define COMM_FACTOR_BORROW_H

#include "comm/summa/executor.h"

// The matrix itself if its layout will do, or else a copy in scratch memory.
Matrix borrow_cyclic(Executor *executor, const Matrix *matrix);
void borrow_give_back(Executor *executor, const Matrix *borrowed, const Matrix *matrix);

#endif
