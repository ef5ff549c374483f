// A plug-in with OpenMP. Each function gives a wrong sum, or hangs, if one of its calls goes to
// another runtime than the rest. Built with -O2, so that calls at a function's end are jumps.
#include <omp.h>
#include <unistd.h>

long sum(void);
long orphan(void);
long around(long (*other)(void));
long at_load(void);

static long total, loaded;

static __attribute__((noinline)) void add_up(void)
{
#pragma omp parallel num_threads(2)
    {
#pragma omp for nowait
        for (int i = 1; i <= 100; i++)
#pragma omp atomic
            total += i;
#pragma omp single nowait
#pragma omp task
#pragma omp atomic
        total += 10000L * omp_get_num_threads();
        usleep(omp_get_thread_num() == 1 ? 20000 : 0);
#pragma omp barrier
    }
}

long sum(void)
{
    total = 0;
    add_up();
    return total;
}

// Outside any team of this runtime, it waits for nobody.
static void wait_for_team(void)
{
#pragma omp barrier
}

void (*const barrier)(void) = wait_for_team;

long orphan(void)
{
    total = 0;
#pragma omp sections
    {
        total += 1;
#pragma omp section
        total += 2;
    }
    return total;
}

// One thread of a team calls another plug-in.
long around(long (*other)(void))
{
    long result = 0;
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1)
        result = other();
    return result;
}

long at_load(void)
{
    return loaded;
}

#ifdef EAGER
__attribute__((constructor)) static void on_load(void)
{
    loaded = sum();
}
#endif
