// A plug-in whose team has one thread, so that its runtime can be closed along with it.
#include <omp.h>

long sum(void);

long sum(void)
{
    long total = 0;
#pragma omp parallel for schedule(dynamic) num_threads(1) reduction(+ : total)
    for (int i = 1; i <= 100; i++)
        total += i * omp_get_level();
    return total;
}
