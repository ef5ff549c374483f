// One level of Strassen's algorithm.
#ifndef KERNELS_STRASSEN_STRASSEN_SIGNS_H
#define KERNELS_STRASSEN_STRASSEN_SIGNS_H

#include "kernels/product/spec.h"

enum { PRODUCTS = 7, QUADRANTS = 4 };

// The signs of quadrants 00, 01, 10 and 11 of A, B^T and C in each product.
static const int SIGNS[PRODUCTS][MATRICES][QUADRANTS] = {
    {{1, 0, 0, 1}, {1, 0, 0, 1}, {1, 0, 0, 1}},  {{0, 0, 1, 1}, {1, 0, 0, 0}, {0, 0, 1, -1}},
    {{1, 0, 0, 0}, {0, 0, 1, -1}, {0, 1, 0, 1}}, {{0, 0, 0, 1}, {-1, 1, 0, 0}, {1, 0, 1, 0}},
    {{1, 1, 0, 0}, {0, 0, 0, 1}, {-1, 1, 0, 0}}, {{-1, 0, 1, 0}, {1, 0, 1, 0}, {0, 0, 0, 1}},
    {{0, 1, 0, -1}, {0, 1, 0, 1}, {1, 0, 0, 0}},
};

#endif
