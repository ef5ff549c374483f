// The two routines that divide and conquer takes from the program's own LAPACK.
#ifndef KERNELS_EIGEN_LAPACK_H
#define KERNELS_EIGEN_LAPACK_H

#include <stddef.h>

typedef struct {
    void (*dsteqr)(const char *compz, const int *n, double *d, double *e, double *z, const int *ldz,
                   double *work, int *info, size_t compz_length);
    void (*dlaed4)(const int *n, const int *root, const double *poles, const double *z,
                   double *differences, const double *rho, double *eigenvalue, int *info);
} Lapack;

#endif
