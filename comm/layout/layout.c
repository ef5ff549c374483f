#include "comm/layout/layout.h"

#include <assert.h>
#include <string.h>

#include "kernels/matrix/integers.h"

int distribution_owners(const Distribution *distribution)
{
    return distribution->fast.size * distribution->slow.size;
}

Distribution distribution_normal(Distribution distribution)
{
    GridDim *fast = &distribution.fast, *slow = &distribution.slow;
    if (fast->size == 1 || slow->size == 1 || slow->stride == fast->stride * fast->size) {
        *fast = (GridDim){fast->size * slow->size, fast->size > 1 ? fast->stride : slow->stride};
        *slow = NO_DIM;
    }
    distribution.ranges = distribution.ranges.size > 1 ? distribution.ranges : NO_DIM;
    if (fast->size == 1)
        return (Distribution){distribution.extent, {1, 0}, 0, distribution.ranges, NO_DIM, NO_DIM};
    if (distribution.cycle.shift > 0)
        distribution.cycle.shift %= distribution.cycle.block * distribution_owners(&distribution);
    return distribution;
}

Axis distribution_axis(const Distribution *distribution, int rank)
{
    GridDim ranges = distribution->ranges, fast = distribution->fast;
    Range range = {0, distribution->extent};
    if (ranges.size > 1)
        range = (Range){split_start(range.end, ranges.size, coordinate_in(ranges, rank)),
                        split_start(range.end, ranges.size, coordinate_in(ranges, rank) + 1)};
    return (Axis){range.first,
                  range.end - range.first,
                  distribution->cycle.block,
                  distribution_owners(distribution),
                  coordinate_in(fast, rank) + fast.size * coordinate_in(distribution->slow, rank),
                  distribution->cycle.shift,
                  distribution->excess};
}

Distribution distribution_within(Distribution distribution, Range range)
{
    assert(distribution.ranges.size == 1 || (range.first == 0 && range.end == distribution.extent));
    distribution.extent = range.end - range.first;
    distribution.cycle.shift += max64(0, range.first - distribution.excess);
    distribution.excess = max64(0, distribution.excess - range.first);
    return distribution_normal(distribution);
}

Layout layout_transposed(Layout layout)
{
    return (Layout){layout.cols, layout.rows};
}

Part layout_part(const Layout *layout, int rank)
{
    return (Part){distribution_axis(&layout->rows, rank), distribution_axis(&layout->cols, rank)};
}

bool layouts_match(const Layout *first, const Layout *second)
{
    Layout normal[] = {{distribution_normal(first->rows), distribution_normal(first->cols)},
                       {distribution_normal(second->rows), distribution_normal(second->cols)}};
    return memcmp(&normal[0], &normal[1], sizeof(Layout)) == 0;
}

Layout layout_on_one_rank(int64_t rows, int64_t cols, int rank, int ranks)
{
    return (Layout){{rows, {1, 0}, 0, NO_DIM, NO_DIM, NO_DIM},
                    {cols, {1, rank}, cols, NO_DIM, {ranks, 1}, NO_DIM}};
}
