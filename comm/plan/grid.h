// SUMMA's process grid, with the sizes and blocks of one multiply on it. No MPI.
#ifndef COMM_PLAN_GRID_H
#define COMM_PLAN_GRID_H

#include "comm/layout/layout.h"
#include "comm/panels/shape.h"
#include "comm/ranks/groups.h"

// Layers split k. Within a layer, op(A) and op(B) are block-cyclic over rows x cols ranks. The
// columns of C go to the process columns, and those of each process column on to the layers.
typedef struct {
    int64_t m, n, k;
    GridDim rows, cols, layers;
    Cycle m_cycle, n_cycle, k_cycles[2]; // the last for A and for B
    bool cyclic_layers; // layers take blocks of k in turn, not ranges; both k_cycles are alike
    bool scatters_rows; // the rows of C go on to the layers, and not its columns
} Grid;

typedef struct {
    int row, col, layer;
} Position;

// Ranks run down the columns of the grid, layer after layer.
void grid_set_sizes(Grid *grid, int rows, int cols, int layers);
// Without its shifts, so that rank 0 has as much of everything as any rank has with them.
Grid grid_aligned(Grid grid);
Position grid_position(const Grid *grid, int rank);
// The ranks that differ from `rank` in that dimension only.
Line grid_line_along(GridDim dim, int rank);
// The ranks that share an operand with `rank`: a process row for A, a process column for B, and
// the same position in every layer for C.
Line grid_line(const Grid *grid, Operand operand, int rank);

Axis grid_m_axis(const Grid *grid, Position at);
Axis grid_n_axis(const Grid *grid, Position at);
// The columns of op(A) or the rows of op(B), with the layer's share of k numbered from 0.
Axis grid_k_axis(const Grid *grid, Operand operand, Position at);
// The part of its layer's product that a rank ends up with, in that product's local indices.
Part grid_portion(const Grid *grid, Position at);
// Of op(A), op(B) or C.
Layout grid_layout(const Grid *grid, Operand operand);

#endif
