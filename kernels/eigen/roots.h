// The roots of the secular equation 1 / rho + the sum over i of z(i)^2 / (pole(i) - x) = 0.
#ifndef KERNELS_EIGEN_ROOTS_H
#define KERNELS_EIGEN_ROOTS_H

#include <stdint.h>

// The poles ascend, rho is positive, and no z is negligible.
typedef struct {
    int64_t count;
    double rho;
    double *poles, *z;
} SecularEquation;

// A root is held as its nearest pole and an offset from it, so that its distance from every pole
// has full relative accuracy.
typedef struct {
    double origin, offset;
} Root;

// The root between pole `index` and the next, or beyond the last. The search cannot fail.
Root secular_root(const SecularEquation *equation, int64_t index);

#endif
