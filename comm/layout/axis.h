// Block-cyclic arithmetic along one dimension of a matrix. No MPI.
#ifndef COMM_LAYOUT_AXIS_H
#define COMM_LAYOUT_AXIS_H

#include <stdint.h>

// Global indices offset .. offset + extent - 1 are dealt in blocks to `owners`; this is `me`'s
// hand. The dealing goes as if `shift` indices had come before them, which gives another first
// owner or a shorter first block.
typedef struct {
    int64_t offset, extent, block;
    int owners, me;
    int64_t shift;
    int64_t excess; // indices that come before all that, and make the first block longer
} Axis;

typedef struct {
    int64_t first, end;
} Range;

Axis axis_whole(int64_t extent);
// The hand of the first owner, which is the largest.
Axis axis_first(int64_t extent, int64_t block, int owners);
// The same axis as another owner sees it.
Axis axis_for(Axis axis, int owner);
// Neither of these takes an excess. My own indices, numbered from 0, with their blocks dealt on to
// `owners`.
Axis axis_within(Axis axis, int owners, int me);
// The same hand of that second dealing, in global indices.
Axis axis_refined(Axis axis, int owners, int me);

int64_t axis_count(Axis axis);
// How many of my indices lie below `global`. For one that is mine, this is its local index.
int64_t axis_count_below(Axis axis, int64_t global);
int64_t axis_global(Axis axis, int64_t local);
// -1 outside the axis.
int axis_owner(Axis axis, int64_t global);
// How many local indices from `local` up to `end` are also consecutive globally.
int64_t axis_run(Axis axis, int64_t local, int64_t end);

#endif
