// AArch64's Advanced SIMD: 32 registers, of which 24 hold sums.
#include "kernels/micro/strip.h"

#if defined(__aarch64__)
#include <arm_neon.h>
#include <string.h>

#define WITH_ISA

typedef float64x2_t Lanes;
enum { LANE_BYTES = 16, TILE_VECTORS = 4, TILE_COLS = 6 };

WITH_ISA SPECIALISED Lanes lanes_load(const char *from)
{
    return (Lanes)vld1q_u8((const uint8_t *)from);
}

WITH_ISA SPECIALISED void lanes_store(char *to, Lanes value)
{
    vst1q_u8((uint8_t *)to, (uint8x16_t)value);
}

WITH_ISA SPECIALISED Lanes lanes_load_first(const char *from, int64_t bytes)
{
    Lanes value = {0};
    memcpy(&value, from, (size_t)bytes);
    return value;
}

WITH_ISA SPECIALISED void lanes_store_first(char *to, Lanes value, int64_t bytes)
{
    memcpy(to, &value, (size_t)bytes);
}

WITH_ISA SPECIALISED Lanes lanes_repeat(const char *from, bool single)
{
    return single ? (Lanes)vld1q_dup_f32((const float *)from) : vld1q_dup_f64((const double *)from);
}

WITH_ISA SPECIALISED Lanes lanes_multiply(Lanes a, Lanes b, bool single)
{
    return single ? (Lanes)((float32x4_t)a * (float32x4_t)b) : a * b;
}

WITH_ISA SPECIALISED Lanes lanes_multiply_add(Lanes a, Lanes b, Lanes c, bool single)
{
    return single ? (Lanes)vfmaq_f32((float32x4_t)c, (float32x4_t)a, (float32x4_t)b)
                  : vfmaq_f64(c, a, b);
}

#include "kernels/micro/dots.h"
#include "kernels/micro/tile.h"

const OwnKernels *neon_kernels(void)
{
    static const OwnKernels KERNELS = {"NEON",         "armv8a",        TILE_VECTORS * LANE_BYTES,
                                       TILE_COLS,      strip_in_double, strip_in_single,
                                       dots_in_double, dots_in_single};
    return &KERNELS;
}
#else
const OwnKernels *neon_kernels(void)
{
    return NULL;
}
#endif
