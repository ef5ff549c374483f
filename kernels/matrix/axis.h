// Block-cyclic arithmetic along one dimension of a matrix.
#ifndef KERNELS_MATRIX_AXIS_H
#define KERNELS_MATRIX_AXIS_H

#include <stdint.h>

#include "kernels/matrix/integers.h"

// The indices that owner `me` holds, when the global indices offset .. offset + extent - 1 go to
// `owners` in turn, a block at a time.
typedef struct {
    int64_t offset, extent, block;
    int owners, me;
    // The blocks fall as if this many indices came first. That gives another first owner, or a
    // shorter first block.
    int64_t shift;
    int64_t excess; // how much longer than the others the first block is
} Axis;

typedef struct {
    int64_t first, end;
} Range;

// The rows and columns that one rank holds of a matrix.
typedef struct {
    Axis rows, cols;
} Part;

Axis axis_whole(int64_t extent);
// The indices of the first owner, which holds the most.
Axis axis_first(int64_t extent, int64_t block, int owners);
// The indices of another owner.
Axis axis_for(Axis axis, int owner);
// Numbers the axis's local indices from 0, and distributes their blocks again, over `owners`.
Axis axis_within(Axis axis, int owners, int me);

// Only the indices in a range of global ones. They keep their global numbers.
Axis axis_window(Axis axis, Range global);
// The number of local indices, as ScaLAPACK's numroc.
int64_t axis_count(Axis axis);
// No owner has more than this.
int64_t axis_most(Axis axis);
// How many local indices lie below `global`. If `me` holds that index, this is its local index.
int64_t axis_count_below(Axis axis, int64_t global);
int64_t axis_global(Axis axis, int64_t local);
// -1 outside the axis.
int axis_owner(Axis axis, int64_t global);
// How many local indices from `local` up to `end` are also consecutive globally.
int64_t axis_run(Axis axis, int64_t local, int64_t end);

// The local indices that lie in a range of global ones.
static inline Range axis_local_range(Axis axis, Range global)
{
    return (Range){axis_count_below(axis, global.first), axis_count_below(axis, global.end)};
}

// One of `parts` even ranges of `extent`, which start at multiples of `unit`.
static inline Range range_share(int64_t extent, int64_t unit, int64_t parts, int64_t index)
{
    int64_t units = ceil_div(extent, unit);
    return (Range){min64(extent, split_start(units, parts, index) * unit),
                   min64(extent, split_start(units, parts, index + 1) * unit)};
}

static inline int64_t range_length(Range range)
{
    return range.end - range.first;
}

// The part of `range` that lies in `bounds`. If there is none, it is empty at the nearer bound.
static inline Range range_common(Range range, Range bounds)
{
    int64_t first = clamp64(range.first, bounds.first, bounds.end);
    return (Range){first, clamp64(range.end, first, bounds.end)};
}

static inline Part part_transposed(Part part)
{
    return (Part){part.cols, part.rows};
}

#endif
