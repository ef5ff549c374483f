// Prints the float64 flops a second of all threads together: the FMA peak for vectors of that many
// bits, or with 0 the micro-kernel in cache. It runs for about as long as FLOPS take.
// Usage: peak VECTOR_BITS FLOPS
#include <immintrin.h>

#include "kernels/micro/rate.h"
#include "tests/bench/peer.h"

enum { CHAINS = 12, TURNS = 200000 };
static const double SECONDS = 0.1;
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

static double fma_rate(int bits)
{
    double begin = now(), flops = 0;
    while (now() - begin < SECONDS) {
        sink = bits == 512 ? burst_512(opaque_seed) : burst_256(opaque_seed);
        flops += 2.0 * bits / 64 * CHAINS * TURNS;
    }
    return flops / (now() - begin);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    int bits = number(argv[1]), spans = 0;
    double rates = 0;
    for (; rates * SECONDS < strtod(argv[2], NULL); spans++) {
#pragma omp parallel reduction(+ : rates)
        rates += bits ? fma_rate(bits) : kernel_rate(SECONDS);
    }
    printf("%.0f\n", rates / spans);
    return 0;
}
