// Packs one operand of all seven products in one reading of its quadrants.
#ifndef KERNELS_STRASSEN_STRASSEN_PACK_H
#define KERNELS_STRASSEN_STRASSEN_PACK_H

#include "kernels/matrix/view_sum.h"
#include "kernels/product/pack.h"
#include "kernels/strassen/strassen_signs.h"

typedef struct {
    int matrix;                   // OF_A or OF_B
    ViewSum quadrants[QUADRANTS]; // of one size, and with the same signs
    const Expansion *expansion;
    Slivers to;           // of the first product
    int64_t product_step; // bytes to the next one's
    char *scratch;        // of the first thread
    int64_t scratch_step; // at least strassen_scratch_bytes
} StrassenPacking;

int64_t strassen_scratch_bytes(const ProductSpec *spec);
void strassen_pack(StrassenPacking *packing, int threads);

#endif
