// Deflation, the first part of a merge in Cuppen's divide and conquer: sets aside the eigenpairs of
// the two halves that their coupling does not change. It costs a sort, and for each pair of nearly
// equal values a Givens rotation of 6 flops for each row.
#ifndef KERNELS_EIGEN_DEFLATION_H
#define KERNELS_EIGEN_DEFLATION_H

#include "kernels/eigen/secular.h"

enum { FIRST_HALF = 1, SECOND_HALF = 2 };

typedef struct {
    double value;
    int64_t col;
} Eigenvalue;

// All arrays have `size` entries, and all except `sorted` and `kept` are indexed by column.
typedef struct {
    int64_t size;
    double *values, *z;
    unsigned char *halves; // FIRST_HALF and SECOND_HALF bits: where a column may be nonzero
    Eigenvalue *sorted;
    int64_t *kept; // the column of each pole of the secular equation
} Deflation;

// Ascending, and by column where values are equal.
void sort_eigenvalues(Eigenvalue *sorted, const double *values, int64_t count);
// Fills the poles and z of `equation`, whose rho is set. Two columns with nearly equal values are
// rotated so that one has no coupling; `vectors` is this rank's rows of them.
void deflate(const Deflation *deflation, View vectors, SecularEquation *equation);

#endif
