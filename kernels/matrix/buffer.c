#include "kernels/matrix/buffer.h"

#include <stddef.h>
#include <sys/mman.h>

#include "kernels/matrix/integers.h"
#include "kernels/matrix/sanitizer.h"
#include "kernels/matrix/team.h"

enum { PAGE = 4096, HUGE_PAGE = 2 << 20, SMALLEST_ON_HUGE_PAGES = 256 << 10 };

bool buffer_allocate(Buffer *buffer, int64_t bytes)
{
    // Micro-kernels load a little past the end of their operands.
    int64_t alignment = bytes >= SMALLEST_ON_HUGE_PAGES ? HUGE_PAGE : PAGE;
    int64_t used = round_up(bytes + PAGE, alignment), mapped = used + alignment;
    void *mapping =
        mmap(NULL, (size_t)mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *buffer = (Buffer){0};
    if (mapping == MAP_FAILED)
        return false;
    char *data = (char *)mapping + (-(uintptr_t)mapping & (uintptr_t)(alignment - 1));
    if (alignment == HUGE_PAGE)
        madvise(data, (size_t)used, MADV_HUGEPAGE);
    sanitizer_fence(data, bytes, used);
    *buffer = (Buffer){data, mapping, bytes, mapped};
    return true;
}

static void touch_share(void *context, int thread, int threads)
{
    const Buffer *buffer = context;
    volatile char *data = buffer->data;
    int64_t pages = ceil_div(buffer->bytes, PAGE), end = split_start(pages, threads, thread + 1);
    for (int64_t page = split_start(pages, threads, thread); page < end; page++)
        data[page * PAGE] = 0;
}

void buffer_touch(const Buffer *buffer, int threads)
{
    team_run("first touch", team_size_for(buffer->bytes, threads), touch_share, (void *)buffer);
}

void buffer_free(Buffer *buffer)
{
    if (buffer->mapping) {
        sanitizer_fence(buffer->mapping, buffer->mapped_bytes, buffer->mapped_bytes);
        munmap(buffer->mapping, (size_t)buffer->mapped_bytes);
    }
    *buffer = (Buffer){0};
}
