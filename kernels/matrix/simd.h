// Loops are compiled once per vector width and chosen at load time, so one binary suits all nodes.
#ifndef KERNELS_MATRIX_SIMD_H
#define KERNELS_MATRIX_SIMD_H

#include <stdbool.h>

#if defined(__x86_64__)
#define SIMD_CLONES __attribute__((target_clones("avx512f", "avx2", "default")))
// For the files that the Makefile lets fuse a multiplication with an addition.
#define FUSING_CLONES __attribute__((target_clones("fma", "default")))
#else
#define SIMD_CLONES
#define FUSING_CLONES
#endif

// For helpers whose constant arguments should specialise the calling loop.
#define SPECIALISED static inline __attribute__((always_inline))

enum { CACHE_LINE = 64, VECTOR_BYTES = 32 };

// Floats or doubles. GCC keeps a wider type in memory on processors whose registers are narrower.
typedef double Vector __attribute__((vector_size(VECTOR_BYTES), aligned(4), may_alias));
typedef float FloatVector __attribute__((vector_size(VECTOR_BYTES), aligned(4), may_alias));

SPECIALISED void vector_add_scaled(Vector *total, double weight, const char *from, bool single)
{
    if (single)
        *total = (Vector)((FloatVector)*total + (float)weight * *(const FloatVector *)from);
    else
        *total += weight * *(const Vector *)from;
}

#endif
