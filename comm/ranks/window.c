#include "comm/ranks/window.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "kernels/matrix/integers.h"
#include "kernels/matrix/sanitizer.h"

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

// MPI hands out a window even when /dev/shm cannot back it, and the first touch is then a SIGBUS.
static bool shared_memory_has_room(const World *world, int64_t my_bytes)
{
    struct statvfs space;
    double needed = all_reduce_figure((double)my_bytes, MPI_SUM, world->node);
    return needed == 0 || statvfs("/dev/shm", &space) != 0 || space.f_blocks == 0 ||
           (double)space.f_bavail * (double)space.f_frsize >= needed + SHARED_MEMORY_MARGIN;
}

bool window_populate(char *memory, int64_t bytes)
{
    int64_t page = sysconf(_SC_PAGESIZE), before = (int64_t)((uintptr_t)memory % (uintptr_t)page);
    madvise(memory - before, (size_t)(before + bytes), MADV_HUGEPAGE);
    if (madvise(memory - before, (size_t)(before + bytes), MADV_POPULATE_WRITE) == 0)
        return true;
    // Kernels before 5.14 lack that call. Reading maps the pages too.
    bool unsupported = errno == EINVAL;
    for (int64_t offset = 0; unsupported && offset < bytes; offset += page)
        (void)((volatile char *)memory)[offset];
    return unsupported;
}

static Segment segment_at(const Window *window, int node_rank)
{
    int64_t page = sysconf(_SC_PAGESIZE);
    char *base;
    int unit;
    MPI_Aint size;
    MPI_Win_shared_query(window->handle, node_rank, &size, &unit, &base);
    if (size < page)
        return (Segment){0};
    return (Segment){base + (-(uintptr_t)base & (uintptr_t)(page - 1)), size / page * page - page};
}

static bool allocate_window(Window *window, const World *world, int64_t bytes)
{
    int64_t page = sysconf(_SC_PAGESIZE);
    char *base;
    MPI_Comm_set_errhandler(world->node, MPI_ERRORS_RETURN);
    window->open =
        MPI_Win_allocate_shared(bytes > 0 ? round_up(bytes, page) + page : 0, 1, MPI_INFO_NULL,
                                world->node, &base, &window->handle) == MPI_SUCCESS;
    MPI_Comm_set_errhandler(world->node, MPI_ERRORS_ARE_FATAL);
    window->ranks = world->node_size;
    if (!window->open || bytes == 0)
        return window->open;
    window->bytes = segment_at(window, world->node_rank).bytes;
    return true;
}

bool window_resize(Window *window, const World *world, int64_t bytes)
{
    window_close(window);
    if (all_true(shared_memory_has_room(world, bytes), world->comm) &&
        all_true(world->node_size == 1 || allocate_window(window, world, bytes), world->comm))
        return true;
    window_close(window);
    return false;
}

void window_close(Window *window)
{
    if (window->open) {
        for (int rank = 0; rank < window->ranks; rank++) {
            Segment segment = segment_at(window, rank);
            sanitizer_fence(segment.data, segment.bytes, segment.bytes);
        }
        MPI_Win_free(&window->handle);
    }
    *window = (Window){0};
}

Segment window_segment(const Window *window, const World *world, int rank)
{
    return window->open ? segment_at(window, teams_place(&world->nodes, rank)) : (Segment){0};
}
