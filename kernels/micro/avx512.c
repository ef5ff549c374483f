// AVX-512: 32 registers, of which 24 hold sums.
#include "kernels/micro/strip.h"

#if defined(__x86_64__)
#include <immintrin.h>

#define WITH_ISA __attribute__((target("avx512f")))

typedef double Lanes __attribute__((vector_size(64)));
enum { LANE_BYTES = 64, TILE_VECTORS = 3, TILE_COLS = 8 };

WITH_ISA SPECIALISED __mmask16 first_words(int64_t bytes)
{
    return (__mmask16)((1U << bytes / 4) - 1);
}

WITH_ISA SPECIALISED Lanes lanes_load(const char *from)
{
    return _mm512_loadu_pd(from);
}

WITH_ISA SPECIALISED void lanes_store(char *to, Lanes value)
{
    _mm512_storeu_pd(to, value);
}

WITH_ISA SPECIALISED Lanes lanes_load_first(const char *from, int64_t bytes)
{
    return (Lanes)_mm512_maskz_loadu_ps(first_words(bytes), from);
}

WITH_ISA SPECIALISED void lanes_store_first(char *to, Lanes value, int64_t bytes)
{
    _mm512_mask_storeu_ps(to, first_words(bytes), (__m512)value);
}

WITH_ISA SPECIALISED Lanes lanes_repeat(const char *from, bool single)
{
    return single ? (Lanes)_mm512_set1_ps(*(const float *)from)
                  : (Lanes)_mm512_set1_pd(*(const double *)from);
}

WITH_ISA SPECIALISED Lanes lanes_multiply(Lanes a, Lanes b, bool single)
{
    return single ? (Lanes)((__m512)a * (__m512)b) : a * b;
}

// With intrinsics, the casts between floats and doubles make GCC spill the sums.
WITH_ISA SPECIALISED Lanes lanes_multiply_add(Lanes a, Lanes b, Lanes c, bool single)
{
    if (single)
        __asm__ volatile("vfmadd231ps %2, %1, %0" : "+v"(c) : "v"(a), "v"(b));
    else
        __asm__ volatile("vfmadd231pd %2, %1, %0" : "+v"(c) : "v"(a), "v"(b));
    return c;
}

#include "kernels/micro/dots.h"
#include "kernels/micro/tile.h"

const OwnKernels *avx512_kernels(void)
{
    static const OwnKernels KERNELS = {"AVX-512",      "skx",           TILE_VECTORS * LANE_BYTES,
                                       TILE_COLS,      strip_in_double, strip_in_single,
                                       dots_in_double, dots_in_single};
    return __builtin_cpu_supports("avx512f") ? &KERNELS : NULL;
}
#else
const OwnKernels *avx512_kernels(void)
{
    return NULL;
}
#endif
