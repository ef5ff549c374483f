// Vector operations on one contiguous column, for the unblocked steps of solves and factorizations.
#ifndef KERNELS_FACTOR_COLUMNS_H
#define KERNELS_FACTOR_COLUMNS_H

#include "kernels/matrix/view.h"

// column -= sources * weights, with a weight for each of the columns of `sources`.
void column_eliminate(View column, View sources, const Scalar *weights);
// A true division, so that a tiny divisor does not overflow as its reciprocal would.
void column_divide(View column, Scalar divisor);

// column += the real parts of the square's diagonal, times the entries of `vector`.
void column_add_diagonal(View column, View square, const char *vector);

// A size is |re| + |im|, as in BLAS. It is held as the bits of a double, so NaN compares largest.
typedef struct {
    int64_t size, row;
} Largest;

// The first of the largest entries. Its size is -1 when the column is empty.
Largest column_largest(View column);

#endif
