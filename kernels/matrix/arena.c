#include "kernels/matrix/arena.h"

#include <stddef.h>

#include "kernels/matrix/integers.h"
#include "kernels/matrix/sanitizer.h"
#include "kernels/matrix/simd.h"

void *arena_take(Arena *arena, int64_t bytes)
{
    // The gap takes the loads that micro-kernels make past the end of a packed panel.
    int64_t taken = round_up(bytes, CACHE_LINE) + 4 * CACHE_LINE;
    char *array = arena->memory ? arena->memory + arena->used : NULL;
    arena->used += taken;
    if (array)
        sanitizer_fence(array, bytes, taken);
    return array;
}
