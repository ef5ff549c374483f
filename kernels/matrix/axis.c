#include "kernels/matrix/axis.h"

#include <assert.h>
#include <stdbool.h>

#include "kernels/matrix/integers.h"

// How many of the first `index` indices belong to `me`, counting those of the shift.
static int64_t dealt(Axis axis, int64_t index)
{
    if (axis.owners == 1 || index == 0)
        return index;
    int64_t blocks = index / axis.block, last_owner = blocks % axis.owners;
    int64_t count = blocks / axis.owners * axis.block;
    if (axis.me < last_owner)
        return count + axis.block;
    return axis.me == last_owner ? count + index % axis.block : count;
}

Axis axis_whole(int64_t extent)
{
    return (Axis){.extent = extent, .block = max64(extent, 1), .owners = 1};
}

Axis axis_first(int64_t extent, int64_t block, int owners)
{
    return (Axis){.extent = extent, .block = block, .owners = owners};
}

Axis axis_for(Axis axis, int owner)
{
    axis.me = owner;
    return axis;
}

Axis axis_within(Axis axis, int owners, int me)
{
    assert(axis.excess == 0);
    return (Axis){0, axis_count(axis), axis.block, owners, me, dealt(axis, axis.shift), 0};
}

Axis axis_window(Axis axis, Range global)
{
    int64_t skipped = clamp64(global.first - axis.offset, 0, axis.extent);
    axis.extent = clamp64(global.end - axis.offset, skipped, axis.extent) - skipped;
    axis.offset += skipped;
    axis.shift += max64(0, skipped - axis.excess);
    axis.excess = max64(0, axis.excess - skipped);
    return axis;
}

int64_t axis_count(Axis axis)
{
    return axis_count_below(axis, axis.offset + axis.extent);
}

int64_t axis_most(Axis axis)
{
    return min64(axis.extent,
                 axis.excess + axis_count(axis_first(axis.extent, axis.block, axis.owners)));
}

static bool owns_first_block(Axis axis)
{
    return axis.shift / axis.block % axis.owners == axis.me;
}

static int64_t my_excess(Axis axis)
{
    return axis.excess > 0 && owns_first_block(axis) ? axis.excess : 0;
}

int64_t axis_count_below(Axis axis, int64_t global)
{
    int64_t index = clamp64(global - axis.offset, 0, axis.extent);
    return min64(index, my_excess(axis)) + dealt(axis, axis.shift + max64(0, index - axis.excess)) -
           dealt(axis, axis.shift);
}

int64_t axis_global(Axis axis, int64_t local)
{
    if (axis.owners == 1 || local < my_excess(axis))
        return axis.offset + local;
    local += dealt(axis, axis.shift) - my_excess(axis);
    return axis.offset + axis.excess - axis.shift +
           (local / axis.block * axis.owners + axis.me) * axis.block + local % axis.block;
}

int axis_owner(Axis axis, int64_t global)
{
    int64_t index = global - axis.offset;
    if (index < 0 || index >= axis.extent)
        return -1;
    if (axis.owners == 1)
        return 0;
    return (int)((max64(0, index - axis.excess) + axis.shift) / axis.block % axis.owners);
}

int64_t axis_run(Axis axis, int64_t local, int64_t end)
{
    if (axis.owners == 1)
        return end - local;
    int64_t place = local - my_excess(axis);
    return min64(end - local, axis.block -
                                  (max64(0, place) + dealt(axis, axis.shift)) % axis.block -
                                  min64(0, place));
}
