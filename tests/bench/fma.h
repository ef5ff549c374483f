// One core's FMA peak, in float64 flops a second. It is measured, since wide vectors can lower the
// clock.
#ifndef TESTS_BENCH_FMA_H
#define TESTS_BENCH_FMA_H

#include <immintrin.h>

#include "tests/bench/peer.h"

enum { CHAINS = 12, TURNS = 200000 };
// These keep the compiler from hoisting or dropping the bursts.
static volatile double opaque_seed = 0.3;
static _Thread_local volatile double sink;

__attribute__((target("avx512f"))) static double burst_512(double seed)
{
    __m512d sums[CHAINS], factor = _mm512_set1_pd(seed);
    for (int chain = 0; chain < CHAINS; chain++)
        sums[chain] = _mm512_set1_pd(seed + chain);
    for (int turn = 0; turn < TURNS; turn++)
        for (int chain = 0; chain < CHAINS; chain++)
            sums[chain] = _mm512_fmadd_pd(factor, factor, sums[chain]);
    for (int chain = 1; chain < CHAINS; chain++)
        sums[0] += sums[chain];
    return sums[0][0];
}

__attribute__((target("avx2,fma"))) static double burst_256(double seed)
{
    __m256d sums[CHAINS], factor = _mm256_set1_pd(seed);
    for (int chain = 0; chain < CHAINS; chain++)
        sums[chain] = _mm256_set1_pd(seed + chain);
    for (int turn = 0; turn < TURNS; turn++)
        for (int chain = 0; chain < CHAINS; chain++)
            sums[chain] = _mm256_fmadd_pd(factor, factor, sums[chain]);
    for (int chain = 1; chain < CHAINS; chain++)
        sums[0] += sums[chain];
    return sums[0][0];
}

static double fma_rate(int bits, double seconds)
{
    double begin = now(), flops = 0;
    while (now() - begin < seconds) {
        sink = bits == 512 ? burst_512(opaque_seed) : burst_256(opaque_seed);
        flops += 2.0 * bits / 64 * CHAINS * TURNS;
    }
    return flops / (now() - begin);
}

#endif
