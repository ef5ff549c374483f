// How the makers of a sweep's panels get their entries. All ranks call these alike.
#ifndef COMM_FACTOR_FETCH_H
#define COMM_FACTOR_FETCH_H

#include "comm/factor/sweep.h"

// to = from, among the ranks along `dim`, or with NULL among all.
void sweep_move(Sweep *sweep, const GridDim *dim, const Matrix *to, const Matrix *from);
// diagonal = the stored entries of matrix[step, step]
void fetch_diagonal(Sweep *sweep, const Matrix *matrix, Range step);
// The same back into the target.
void store_diagonal(Sweep *sweep, Range step);
// The block of a matrix, or of its transpose for a row panel, that lies where the panel does.
Matrix panel_block(const Sweep *sweep, PanelKind kind, const Matrix *matrix, Range step);
// share = the stored entries of that block
void fetch_share(Sweep *sweep, PanelKind kind, const Matrix *matrix, Range step);
// The same, with the zeros and ones of a triangular matrix written out.
void fetch_expanded_share(Sweep *sweep, PanelKind kind, const Matrix *matrix, Range step);
// to += the sum of the copies of `from` along `dim`
void sweep_sum(Sweep *sweep, GridDim dim, const Matrix *to, const Matrix *from);
// row panel = the adjoint of the column panel
void mirror_share(Sweep *sweep, Range step);

#endif
