// The families of x86 kernels, by BLIS's names.
#ifndef KERNELS_MICRO_FAMILIES_H
#define KERNELS_MICRO_FAMILIES_H

#include "instrument/machine/cpu.h"

typedef struct {
    const char *name;
    unsigned needs;      // extensions
    double typical_rate; // float64 flops a second on one core, for plans without a calibration
} Family;

// Fastest first, and ended by one with no name. Kernels for other processors are not listed.
extern const Family FAMILIES[];

// NULL for a name that is not listed.
const Family *family_named(const char *name);
double family_rate(const char *name);

#endif
