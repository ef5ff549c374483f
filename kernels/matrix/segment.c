#include "kernels/matrix/segment.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/mempolicy.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "kernels/matrix/sanitizer.h"

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

typedef struct {
    char text[32];
} Name;

static Name name_of(int64_t id)
{
    Name name;
    snprintf(name.text, sizeof name.text, "/gridmul-%llx", (long long)id);
    return name;
}

// The segment that this thread has made and whose name it has not yet removed, or 0.
static _Thread_local int64_t named;

int64_t unique_id(void)
{
    uint64_t bits = (uint64_t)getpid() << 2;
    while (getrandom(&bits, sizeof bits, 0) < 0 && errno == EINTR)
        continue;
    return (int64_t)(bits >> 2) + 1;
}

static Segment open_segment(int64_t id, int64_t bytes, int flags)
{
    int file = shm_open(name_of(id).text, O_RDWR | flags, 0600);
    void *data = file >= 0 && (!flags || ftruncate(file, bytes) == 0)
                     ? mmap(NULL, (size_t)bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                     : MAP_FAILED;
    if (file >= 0)
        close(file);
    if (file >= 0 && flags)
        named = id;
    return data == MAP_FAILED ? (Segment){0} : (Segment){id, bytes, data};
}

Segment segment_create(int64_t bytes)
{
    // A file beyond `ulimit -f` would raise a signal that ends the program.
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || (rlim_t)bytes > limit.rlim_cur)
        return (Segment){0};
    return open_segment(unique_id(), bytes, O_CREAT | O_EXCL);
}

Segment segment_map(int64_t id, int64_t bytes)
{
    return id != 0 ? open_segment(id, bytes, 0) : (Segment){0};
}

void segment_remove_name(void)
{
    if (named != 0)
        shm_unlink(name_of(named).text);
    named = 0;
}

void segment_unmap(Segment *segment)
{
    if (segment->id != 0) {
        sanitizer_fence(segment->data, segment->bytes, segment->bytes);
        munmap(segment->data, (size_t)segment->bytes);
    }
    *segment = (Segment){0};
}

bool segment_populate(char *memory, int64_t bytes, int64_t new_bytes)
{
    struct statvfs space;
    if (new_bytes > 0 && statvfs("/dev/shm", &space) == 0 && space.f_blocks > 0 &&
        (double)space.f_bavail * (double)space.f_frsize < (double)new_bytes + SHARED_MEMORY_MARGIN)
        return false;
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

int memory_domain_here(void)
{
    unsigned domain = 0;
    getcpu(NULL, &domain);
    return (int)(domain % MOST_DOMAINS);
}

void segment_spread(char *memory, int64_t bytes, const Domains *domains)
{
    int64_t before = (int64_t)((uintptr_t)memory % (uintptr_t)sysconf(_SC_PAGESIZE));
    // The kernel reads one bit fewer than it is told to.
    syscall(SYS_mbind, memory - before, before + bytes, MPOL_INTERLEAVE, domains->bits,
            MOST_DOMAINS + 1L, 0L);
}

void segment_empty(const Segment *segment)
{
    if (segment->id != 0)
        madvise(segment->data, (size_t)segment->bytes, MADV_REMOVE);
}
