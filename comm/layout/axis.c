#include "comm/layout/axis.h"

#include "kernels/integers.h"

// How many of the first `index` indices are mine, counting those of the shift.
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

Axis axis_for(Axis axis, int owner)
{
    axis.me = owner;
    return axis;
}

Axis axis_within(Axis axis, int owners, int me)
{
    return (Axis){0, axis_count(axis), axis.block, owners, me, dealt(axis, axis.shift)};
}

Axis axis_refined(Axis axis, int owners, int me)
{
    axis.me += axis.owners * me;
    axis.owners *= owners;
    return axis;
}

int64_t axis_count(Axis axis)
{
    return axis_count_below(axis, axis.offset + axis.extent);
}

int64_t axis_count_below(Axis axis, int64_t global)
{
    return dealt(axis, axis.shift + clamp64(global - axis.offset, 0, axis.extent)) -
           dealt(axis, axis.shift);
}

int64_t axis_global(Axis axis, int64_t local)
{
    if (axis.owners == 1)
        return axis.offset + local;
    local += dealt(axis, axis.shift);
    return axis.offset - axis.shift + (local / axis.block * axis.owners + axis.me) * axis.block +
           local % axis.block;
}

int axis_owner(Axis axis, int64_t global)
{
    int64_t index = global - axis.offset;
    if (index < 0 || index >= axis.extent)
        return -1;
    return axis.owners == 1 ? 0 : (int)((index + axis.shift) / axis.block % axis.owners);
}

int64_t axis_run(Axis axis, int64_t local, int64_t end)
{
    if (axis.owners == 1)
        return end - local;
    return min64(end - local, axis.block - (local + dealt(axis, axis.shift)) % axis.block);
}
