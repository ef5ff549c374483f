// Sweeps and row swaps need a block-cyclic matrix, whose blocks are short enough to keep all ranks
// busy. A matrix that is not one is copied, which costs a redistribution each way. These run on the
// executor in comm/summa/executor.h.
#ifndef COMM_FACTOR_BORROW_H
#define COMM_FACTOR_BORROW_H

#include "comm/summa/executor.h"

// The matrix itself if its layout will do, or else a copy in scratch memory.
Matrix borrow_cyclic(Executor *executor, const Matrix *matrix);
// The same for LU. It also copies a matrix whose process columns cross nodes to a grid on which
// they do not, if agreeing on pivots between nodes would take longer than that.
Matrix borrow_for_pivoting(Executor *executor, const Matrix *matrix);
void borrow_give_back(Executor *executor, const Matrix *borrowed, const Matrix *matrix);
// For a square matrix in scratch memory: a layout whose process rows each lie on one node, if there
// is a good one. A sweep's column panels then never leave their nodes.
Layout layout_with_rows_in_nodes(const Executor *executor, int64_t order);

#endif
