// Recursive Cholesky and LU of one column-major panel on one rank's threads. Both halve the columns
// again and again, so that nearly all of their work is products. LU of a real m x n panel takes
// m n^2 - n^3 / 3 flops, and Cholesky of a real square takes n^3 / 3.
#ifndef KERNELS_FACTOR_DECOMPOSE_H
#define KERNELS_FACTOR_DECOMPOSE_H

#include "kernels/factor/solve.h"

typedef struct {
    Product *product;
    char *for_solving; // as large as solve_workspace_bytes says
    char *spare;       // as large as the panel's top square
} PanelTools;

// A = L L^H in the lower triangle of a square. Returns how many columns were factored, which is
// fewer than all when a pivot is not positive.
int64_t decompose_cholesky(const PanelTools *tools, View square);

// Swaps the pivot of a column into the row of the same number, across the whole panel.
typedef void (*ChoosePivot)(void *data, int64_t col);
// P A = L U. A column whose pivot is 0 is left as it is.
void decompose_lu(const PanelTools *tools, View panel, ChoosePivot pivot, void *data);

#endif
