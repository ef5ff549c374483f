#include "instrument/machine/cpu.h"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

static const uint32_t LEAF1_FMA = 1U << 12, LEAF1_OSXSAVE = 1U << 27, LEAF1_AVX = 1U << 28;
static const uint32_t LEAF7_AVX2 = 1U << 5;
// F, DQ, BW and VL, which BLIS's AVX-512 kernels use together.
static const uint32_t LEAF7_AVX512 = 1U << 16 | 1U << 17 | 1U << 30 | 1U << 31;
static const uint64_t XCR0_YMM = 0x06, XCR0_ZMM = 0xe6;

CpuRegisters cpu_registers(void)
{
    CpuRegisters registers = {0};
#if defined(__x86_64__)
    unsigned a, b, c, d;
    if (__get_cpuid(1, &a, &b, &c, &d))
        registers.leaf1_ecx = c;
    if (__get_cpuid_count(7, 0, &a, &b, &c, &d))
        registers.leaf7_ebx = b;
    if (registers.leaf1_ecx & LEAF1_OSXSAVE) {
        __asm__("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
        registers.xcr0 = (uint64_t)d << 32 | a;
    }
#endif
    return registers;
}

Extensions extensions_of(CpuRegisters registers)
{
    unsigned present =
        (registers.leaf1_ecx & LEAF1_AVX ? EXTENSION_AVX : 0) |
        (registers.leaf1_ecx & LEAF1_FMA ? EXTENSION_FMA : 0) |
        (registers.leaf7_ebx & LEAF7_AVX2 ? EXTENSION_AVX2 : 0) |
        ((registers.leaf7_ebx & LEAF7_AVX512) == LEAF7_AVX512 ? EXTENSION_AVX512 : 0);
    uint64_t saved = registers.leaf1_ecx & LEAF1_OSXSAVE ? registers.xcr0 : 0;
    unsigned enabled =
        ((saved & XCR0_YMM) == XCR0_YMM ? EXTENSION_AVX | EXTENSION_FMA | EXTENSION_AVX2 : 0) |
        ((saved & XCR0_ZMM) == XCR0_ZMM ? EXTENSION_AVX512 : 0);
    return (Extensions){present, present & enabled};
}
