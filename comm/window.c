#include "comm/window.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "kernels/integers.h"

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

// MPI hands out a window even when /dev/shm cannot back it, and the first touch is then a SIGBUS.
static bool shared_memory_has_room(const World *world, int64_t my_bytes)
{
    enum { MARGIN = 4 << 20 };
    struct statvfs space;
    double needed = all_reduce_figure((double)my_bytes, MPI_SUM, world->node);
    return needed == 0 || statvfs("/dev/shm", &space) != 0 || space.f_blocks == 0 ||
           (double)space.f_bavail * (double)space.f_frsize >= needed + MARGIN;
}

static bool allocate_window(MPI_Comm team, bool leads, int64_t bytes, MPI_Win *window,
                            char **memory)
{
    int64_t page = sysconf(_SC_PAGESIZE), used = round_up(bytes, page) + page;
    char *base;
    int unit;
    MPI_Aint size;
    MPI_Comm_set_errhandler(team, MPI_ERRORS_RETURN);
    int error =
        MPI_Win_allocate_shared(leads ? used + page : 0, 1, MPI_INFO_NULL, team, &base, window);
    MPI_Comm_set_errhandler(team, MPI_ERRORS_ARE_FATAL);
    if (error != MPI_SUCCESS) {
        *window = MPI_WIN_NULL;
        return false;
    }
    MPI_Win_shared_query(*window, 0, &size, &unit, &base);
    *memory = base + (-(uintptr_t)base & (uintptr_t)(page - 1));
    madvise(*memory, (size_t)used, MADV_HUGEPAGE);
    if (madvise(*memory, (size_t)used, MADV_POPULATE_WRITE) == 0)
        return true;
    // Kernels before 5.14 lack that call. Reading maps the pages too.
    bool unsupported = errno == EINVAL;
    for (int64_t offset = 0; unsupported && offset < used; offset += page)
        (void)((volatile char *)*memory)[offset];
    return unsupported;
}

bool window_open(const World *world, MPI_Comm team, int64_t bytes, MPI_Win *window, char **memory)
{
    int rank;
    MPI_Comm_rank(team, &rank);
    return all_true(shared_memory_has_room(world, rank == 0 ? bytes : 0), MPI_COMM_WORLD) &&
           all_true(bytes == 0 || allocate_window(team, rank == 0, bytes, window, memory),
                    MPI_COMM_WORLD);
}
