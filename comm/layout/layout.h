// Where the entries of a block-cyclic matrix lie, for every rank. No MPI.
#ifndef COMM_LAYOUT_LAYOUT_H
#define COMM_LAYOUT_LAYOUT_H

#include <stdbool.h>

#include "kernels/matrix/axis.h"

// One dimension of a process grid: rank r has the coordinate r / stride % size in it.
typedef struct {
    int size, stride;
} GridDim;

#define NO_DIM ((GridDim){1, 1})

// A block size and a shift, as in an Axis.
typedef struct {
    int64_t block, shift;
} Cycle;

// How the rows, or the columns, of a matrix are spread over ranks. The indices are first cut into
// even ranges, one for each coordinate of `ranges`. Within a range, blocks go to the coordinates of
// `fast` in turn, and after each round to the next coordinate of `slow`. A ScaLAPACK matrix has
// only `fast`.
typedef struct {
    int64_t extent;
    Cycle cycle;
    int64_t excess; // as in an Axis
    GridDim ranges, fast, slow;
    // A sub-matrix keeps the whole matrix's ranges, so it counts the indices on each side of it.
    int64_t before, after;
    // When this is not 0, the blocks are dealt first, and each owner's local indices are then cut
    // into the ranges, at multiples of this. The coordinates of `ranges` then form equal sets of
    // `takers`, and only the set that has the coordinate `lead` gets any indices.
    int64_t local_unit;
    int takers, lead;
} Distribution;

// A `lead` that is the owner's own number, as far as there is such a coordinate.
enum { LEAD_IS_OWNER = -1 };

typedef struct {
    Distribution rows, cols;
} Layout;

static inline int coordinate_in(GridDim dim, int rank)
{
    return dim.size > 1 ? rank / dim.stride % dim.size : 0;
}

// Distributions that put every index in the same place are equal, byte for byte, in normal form.
Distribution distribution_normal(Distribution distribution);
int distribution_owners(const Distribution *distribution);
Axis distribution_axis(const Distribution *distribution, int rank);
// The coordinates of `ranges` among which an owner's indices are cut, when there is a local unit.
Range distribution_takers(const Distribution *distribution, int owner);

// The lowest rank that holds an index, and the end of the indices from there on that it holds too.
typedef struct {
    int rank;
    int64_t end;
} Holder;

Holder distribution_holder(const Distribution *distribution, int64_t index);
// The indices in `range`, numbered from 0.
Distribution distribution_within(Distribution distribution, Range range);

// Every rank holds all of the indices.
Distribution distribution_replicated(int64_t extent);
// Blocks go to the coordinates of `dim` in turn.
Distribution distribution_cyclic(int64_t extent, Cycle cycle, GridDim dim);
// One coordinate of `dim` holds all of the indices.
Distribution distribution_on_one(int64_t extent, int owner, GridDim dim);
// True for a plain block-cyclic distribution, which includes a replicated one.
bool distribution_is_cyclic(const Distribution *distribution);

// Square blocks on a grid, in normal form.
Layout layout_cyclic(int64_t rows, int64_t cols, int64_t block, GridDim down, GridDim across);
Layout layout_transposed(Layout layout);
Part layout_part(const Layout *layout, int rank);
bool layouts_match(const Layout *first, const Layout *second);
Layout layout_on_one_rank(int64_t rows, int64_t cols, int rank, int ranks);
bool layout_is_on_one_rank(const Layout *layout);

#endif
