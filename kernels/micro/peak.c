#include "kernels/micro/peak.h"

#include <stdlib.h>

#include "instrument/region.h"

enum { TURNS = 100000, MOST_BURSTS = 1024 };
// These keep the compiler from hoisting or dropping the bursts.
static volatile double opaque_seed = 0.3;
static _Thread_local volatile double sink;

// Enough independent chains to fill the pipelines. A burst returns its flops.
#define DEFINE_BURST(name, bytes, chains, target)                                                  \
    target static double name(void)                                                                \
    {                                                                                              \
        typedef double Lanes __attribute__((vector_size(bytes)));                                  \
        Lanes sums[chains], factor = opaque_seed - (Lanes){0};                                     \
        for (int chain = 0; chain < (chains); chain++)                                             \
            sums[chain] = opaque_seed - (Lanes){0};                                                \
        for (int turn = 0; turn < TURNS; turn++)                                                   \
            _Pragma("GCC unroll 24") for (int chain = 0; chain < (chains); chain++) sums[chain] =  \
                sums[chain] * factor + factor;                                                     \
        for (int chain = 1; chain < (chains); chain++)                                             \
            sums[0] += sums[chain];                                                                \
        for (size_t lane = 0; lane < (bytes) / sizeof(double); lane++)                             \
            sink += sums[0][lane];                                                                 \
        return 2.0 * (bytes) / sizeof(double) * (chains)*TURNS;                                    \
    }

#if defined(__x86_64__)
DEFINE_BURST(burst_plain, 16, 12, )
DEFINE_BURST(burst_avx2, 32, 12, __attribute__((target("avx2,fma"))))
DEFINE_BURST(burst_avx512, 64, 12, __attribute__((target("avx512f"))))
#else
DEFINE_BURST(burst_plain, 16, 24, )
#endif

static double burst(void)
{
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx512f"))
        return burst_avx512();
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return burst_avx2();
#endif
    return burst_plain();
}

static int ascending(const void *first, const void *second)
{
    return (*(const double *)first > *(const double *)second) -
           (*(const double *)first < *(const double *)second);
}

double peak_rate(double seconds)
{
    double rates[MOST_BURSTS], start = clock_now();
    size_t count = 0;
    do {
        double begin = clock_now(), flops = burst();
        rates[count++] = flops / (clock_now() - begin);
    } while (count < MOST_BURSTS && clock_now() - start < seconds);
    qsort(rates, count, sizeof *rates, ascending);
    return rates[count / 2];
}
