// AVX2 and FMA: 16 registers, of which 12 hold sums.
#include "kernels/micro/strip.h"

#if defined(__x86_64__)
#include <immintrin.h>

#define WITH_ISA __attribute__((target("avx2,fma")))

typedef double Lanes __attribute__((vector_size(32)));
enum { LANE_BYTES = 32, TILE_VECTORS = 2, TILE_COLS = 6 };

WITH_ISA SPECIALISED __m256i first_words(int64_t bytes)
{
    return _mm256_cmpgt_epi32(_mm256_set1_epi32((int)bytes),
                              _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28));
}

WITH_ISA SPECIALISED Lanes lanes_load(const char *from)
{
    return _mm256_loadu_pd((const double *)from);
}

WITH_ISA SPECIALISED void lanes_store(char *to, Lanes value)
{
    _mm256_storeu_pd((double *)to, value);
}

WITH_ISA SPECIALISED Lanes lanes_load_first(const char *from, int64_t bytes)
{
    return (Lanes)_mm256_maskload_ps((const float *)from, first_words(bytes));
}

WITH_ISA SPECIALISED void lanes_store_first(char *to, Lanes value, int64_t bytes)
{
    // A masked store is many times slower than these on AMD's cores.
    __m128 part = _mm256_castps256_ps128((__m256)value);
    if (bytes & 16) {
        _mm_storeu_ps((float *)to, part);
        part = _mm256_extractf128_ps((__m256)value, 1);
        to += 16;
    }
    if (bytes & 8) {
        _mm_storeu_si64(to, (__m128i)part);
        part = _mm_movehl_ps(part, part);
        to += 8;
    }
    if (bytes & 4)
        _mm_store_ss((float *)to, part);
}

WITH_ISA SPECIALISED Lanes lanes_repeat(const char *from, bool single)
{
    return single ? (Lanes)_mm256_broadcast_ss((const float *)from)
                  : (Lanes)_mm256_broadcast_sd((const double *)from);
}

WITH_ISA SPECIALISED Lanes lanes_multiply(Lanes a, Lanes b, bool single)
{
    return single ? (Lanes)((__m256)a * (__m256)b) : a * b;
}

// With intrinsics, the casts between floats and doubles make GCC spill the sums.
WITH_ISA SPECIALISED Lanes lanes_multiply_add(Lanes a, Lanes b, Lanes c, bool single)
{
    if (single)
        __asm__ volatile("vfmadd231ps %2, %1, %0" : "+x"(c) : "x"(a), "x"(b));
    else
        __asm__ volatile("vfmadd231pd %2, %1, %0" : "+x"(c) : "x"(a), "x"(b));
    return c;
}

#include "kernels/micro/dots.h"
#include "kernels/micro/tile.h"

const OwnKernels *avx2_kernels(void)
{
    static const OwnKernels KERNELS = {"AVX2",         "haswell",       TILE_VECTORS * LANE_BYTES,
                                       TILE_COLS,      strip_in_double, strip_in_single,
                                       dots_in_double, dots_in_single};
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? &KERNELS : NULL;
}
#else
const OwnKernels *avx2_kernels(void)
{
    return NULL;
}
#endif
