// The first half of a merge in divide and conquer: sets aside the eigenpairs of the two halves that
// the coupling between them does not change.
#ifndef KERNELS_EIGEN_DEFLATION_H
#define KERNELS_EIGEN_DEFLATION_H

#include "kernels/eigen/secular.h"

enum { FIRST_HALF = 1, SECOND_HALF = 2 };

typedef struct {
    double value;
    int64_t col;
} Eigenvalue;

// All arrays have `size` entries. Those but `sorted` and `kept` go by column.
typedef struct {
    int64_t size;
    double *values, *z;
    unsigned char *halves; // in which the column has entries that are not 0
    Eigenvalue *sorted;
    int64_t *kept; // by pole, its column
} Deflation;

// Ascending, and by column where values are equal.
void sort_eigenvalues(Eigenvalue *sorted, const double *values, int64_t count);
// Fills the poles and z of `equation`, whose rho is set. Two columns with nearly equal values are
// rotated so that one has no coupling; `vectors` is this rank's rows of them.
void deflate(const Deflation *deflation, View vectors, SecularEquation *equation);

#endif
