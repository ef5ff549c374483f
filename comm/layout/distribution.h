// Where the entries of any block-cyclic matrix lie, for every rank. No MPI.
#ifndef COMM_LAYOUT_DISTRIBUTION_H
#define COMM_LAYOUT_DISTRIBUTION_H

#include "comm/layout/layout.h"
#include "kernels/matrix/view.h"

// One side of a grid: rank r is at r / stride % size.
typedef struct {
    int size, stride;
} Side;

// Indices are cut into even ranges for `ranges`. In each, blocks go to the places of `fast` in
// turn, and after each round to the next place of `slow`.
typedef struct {
    int64_t extent;
    Cycle cycle;
    int64_t excess; // as in an Axis
    Side ranges, fast, slow;
} Dimension;

typedef struct {
    Dimension rows, cols;
} Distribution;

// A rank's hold on a matrix that is being multiplied, with op() applied to both.
typedef struct {
    Distribution where;
    View view;
    bool transposed; // so the view's rows are the contiguous ones
} Distributed;

#define NO_SIDE ((Side){1, 1})

// One spelling for dimensions that put every index in the same place.
Dimension dimension_normal(Dimension dimension);
int dimension_owners(Dimension dimension);
Axis dimension_axis(Dimension dimension, int rank);
// The indices in `range`, numbered from 0. The dimension must not be cut into ranges.
Dimension dimension_within(Dimension dimension, Range range);

Distribution distribution_transposed(Distribution distribution);
Part distribution_part(Distribution distribution, int rank);
bool distributions_match(Distribution first, Distribution second);
Distribution distribution_on_one_rank(int64_t rows, int64_t cols, int rank, int ranks);
// Of op(A), op(B) or C.
Distribution distribution_of(const Layout *layout, Operand operand);

Distributed distributed_transposed(Distributed matrix);
Distributed distributed_block(Distributed matrix, int rank, Range rows, Range cols);

#endif
