// Preloaded into programs that take turns on the cores, so that their monotonic clock stands still
// while it is another's turn. OWN_CLOCK names the file that it shares with turns.py.
#include <dlfcn.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { MOST_PROCESSES = 64, NANOSECONDS = 1000000000 };

typedef struct {
    _Atomic int64_t stopped_nanoseconds, count, processes[MOST_PROCESSES];
} Shared;

static Shared *shared;
static __typeof__(clock_gettime) *real_clock;

// Another library's constructor may read the clock before this has run.
__attribute__((constructor)) static void enrol(void)
{
    const char *path = getenv("OWN_CLOCK");
    if (shared)
        return;
    real_clock = __extension__(__typeof__(clock_gettime) *) dlsym(RTLD_NEXT, "clock_gettime");
    int file = path ? open(path, O_RDWR) : -1;
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (shared == MAP_FAILED)
        abort();
    close(file);
    shared->processes[shared->count++ % MOST_PROCESSES] = getpid();
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved
int clock_gettime(clockid_t clock, struct timespec *time)
{
    int64_t stopped;
    enrol();
    if (clock != CLOCK_MONOTONIC)
        return real_clock(clock, time);
    do {
        stopped = shared->stopped_nanoseconds;
        real_clock(clock, time);
    } while (stopped != shared->stopped_nanoseconds);
    int64_t own = time->tv_sec * NANOSECONDS + time->tv_nsec - stopped;
    *time = (struct timespec){own / NANOSECONDS, own % NANOSECONDS};
    return 0;
}
