// A plug-in that starts a team only if the process has an OpenMP runtime.
void GOMP_parallel(void (*body)(void *), void *data, unsigned threads, unsigned flags)
    __attribute__((weak));
long sum(void);

static void add_up(void *total)
{
    for (int i = 1; i <= 100; i++)
        *(long *)total += i;
}

long sum(void)
{
    long total = 0;
    if (GOMP_parallel)
        GOMP_parallel(add_up, &total, 1, 0);
    else
        add_up(&total);
    return total;
}
