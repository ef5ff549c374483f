// Which rank holds what during a multiply. No MPI.
#ifndef COMM_LAYOUT_LAYOUT_H
#define COMM_LAYOUT_LAYOUT_H

#include <stdbool.h>

#include "comm/layout/axis.h"

typedef enum { OPERAND_A, OPERAND_B, OPERAND_C, OPERANDS } Operand;

// How a dimension is dealt, as in an Axis.
typedef struct {
    int64_t block, shift;
} Cycle;

// Layers split k. Within a layer, op(A) and op(B) are block-cyclic over the process grid. The
// columns of C are dealt over process columns and then over layers.
typedef struct {
    int64_t m, n, k;
    int rows, cols, layers;
    int row_stride, col_stride, layer_stride; // between the ranks of neighbours in the grid
    Cycle m_cycle, n_cycle, k_cycles[2];
    bool cyclic_layers; // layers take blocks of k in turn, not ranges; both k_cycles are alike
    bool deals_rows;    // it is C's rows that go on to the layers
} Layout;

typedef struct {
    int row, col, layer;
} Position;

// One rank's part of a matrix.
typedef struct {
    Axis rows, cols;
} Part;

// Ranks that are evenly spaced.
typedef struct {
    int first, stride, size, me;
} Line;

Part part_transposed(Part part);

// Ranks run down the columns of the grid, layer after layer.
void layout_set_grid(Layout *layout, int rows, int cols, int layers);
// Without its shifts, so that rank 0 has as much of everything as any rank has with them.
Layout layout_aligned(Layout layout);
int layout_ranks(const Layout *layout);
Position layout_position(const Layout *layout, int rank);
// The ranks that share an operand with `rank`: a process row for A, a process column for B, and
// the same place in every layer for C.
Line layout_line(const Layout *layout, Operand operand, int rank);

Axis layout_m_axis(const Layout *layout, Position at);
Axis layout_n_axis(const Layout *layout, Position at);
// The columns of op(A) or the rows of op(B), with the layer's share of k numbered from 0.
Axis layout_k_axis(const Layout *layout, Operand operand, Position at);
// The part of its layer's product that a rank ends up with, in that product's local indices.
Part layout_portion(const Layout *layout, Position at);

// Of op(A), op(B) or C.
Part layout_part(const Layout *layout, Operand operand, int rank);
Part layout_whole(const Layout *layout, Operand operand);

#endif
