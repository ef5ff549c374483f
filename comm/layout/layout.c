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
    if (fast->size == 1) {
        *fast = NO_DIM;
        distribution.cycle = (Cycle){1, 0};
        distribution.excess = 0;
    }
    if (distribution.cycle.shift > 0)
        distribution.cycle.shift %= distribution.cycle.block * distribution_owners(&distribution);
    return distribution;
}

Range distribution_takers(const Distribution *distribution, int owner)
{
    int size = distribution->ranges.size, takers = distribution->takers;
    int first =
        (distribution->lead == LEAD_IS_OWNER ? owner % size : distribution->lead) / takers * takers;
    return (Range){first, first + takers};
}

Axis distribution_axis(const Distribution *distribution, int rank)
{
    GridDim ranges = distribution->ranges, fast = distribution->fast;
    Axis axis = {0,
                 distribution->extent,
                 distribution->cycle.block,
                 distribution_owners(distribution),
                 coordinate_in(fast, rank) + fast.size * coordinate_in(distribution->slow, rank),
                 distribution->cycle.shift,
                 distribution->excess};
    if (ranges.size == 1)
        return axis;
    if (distribution->local_unit > 0) {
        Range takers = distribution_takers(distribution, axis.me), local = {0, 0};
        int64_t place = coordinate_in(ranges, rank) - takers.first;
        if (place >= 0 && place < range_length(takers))
            local = range_share(axis_count(axis), distribution->local_unit, range_length(takers),
                                place);
        return axis_window(axis,
                           (Range){axis_global(axis, local.first), axis_global(axis, local.end)});
    }
    Range range = range_share(distribution->before + axis.extent + distribution->after, 1,
                              ranges.size, coordinate_in(ranges, rank));
    axis.offset = range.first - distribution->before;
    axis.extent = range_length(range);
    return axis_window(axis, (Range){0, distribution->extent});
}

Holder distribution_holder(const Distribution *distribution, int64_t index)
{
    GridDim ranges = distribution->ranges, fast = distribution->fast;
    Distribution dealt = *distribution;
    int64_t unit = ranges.size > 1 ? dealt.local_unit : 0, place = 0;
    if (unit > 0)
        dealt.ranges = NO_DIM;
    else
        place = split_index(dealt.before + dealt.extent + dealt.after, ranges.size,
                            dealt.before + index);
    Axis axis = distribution_axis(&dealt, (int)place * ranges.stride);
    axis.me = axis_owner(axis, index);
    int64_t local = axis_count_below(axis, index), end = axis_count(axis);
    if (unit > 0) {
        Range takers = distribution_takers(distribution, axis.me);
        place = split_index(ceil_div(end, unit), range_length(takers), local / unit);
        end = range_share(end, unit, range_length(takers), place).end;
        place += takers.first;
    }
    return (Holder){(int)place * ranges.stride + axis.me % fast.size * fast.stride +
                        axis.me / fast.size * dealt.slow.stride,
                    index + axis_run(axis, local, end)};
}

Distribution distribution_within(Distribution distribution, Range range)
{
    assert(distribution.local_unit == 0 || range_length(range) == distribution.extent);
    if (distribution.ranges.size > 1) {
        distribution.before += range.first;
        distribution.after += distribution.extent - range.end;
    } else {
        distribution.cycle.shift += max64(0, range.first - distribution.excess);
        distribution.excess = max64(0, distribution.excess - range.first);
    }
    distribution.extent = range_length(range);
    return distribution_normal(distribution);
}

Distribution distribution_cyclic(int64_t extent, Cycle cycle, GridDim dim)
{
    return (Distribution){extent, cycle, .ranges = NO_DIM, .fast = dim, .slow = NO_DIM};
}

Distribution distribution_replicated(int64_t extent)
{
    return distribution_cyclic(extent, (Cycle){1, 0}, NO_DIM);
}

Distribution distribution_on_one(int64_t extent, int owner, GridDim dim)
{
    Distribution distribution = distribution_cyclic(extent, (Cycle){1, owner}, dim);
    distribution.excess = extent;
    return distribution;
}

bool distribution_is_cyclic(const Distribution *distribution)
{
    return distribution->ranges.size == 1 && distribution->slow.size == 1 &&
           distribution->excess == 0;
}

Layout layout_cyclic(int64_t rows, int64_t cols, int64_t block, GridDim down, GridDim across)
{
    return (Layout){distribution_normal(distribution_cyclic(rows, (Cycle){block, 0}, down)),
                    distribution_normal(distribution_cyclic(cols, (Cycle){block, 0}, across))};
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
    return (Layout){distribution_replicated(rows),
                    distribution_on_one(cols, rank, (GridDim){ranks, 1})};
}

static bool has_one_owner(const Distribution *distribution)
{
    Cycle cycle = distribution->cycle;
    return distribution->ranges.size == 1 &&
           (distribution_owners(distribution) == 1 ||
            distribution->extent <= distribution->excess + cycle.block - cycle.shift % cycle.block);
}

bool layout_is_on_one_rank(const Layout *layout)
{
    return has_one_owner(&layout->rows) && has_one_owner(&layout->cols);
}
