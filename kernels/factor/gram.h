// Householder's QR of a few tall columns, worked out from their top square and the Gram matrix of
// the rows below it, in about 2 b^3 flops for b real columns. Those rows are then needed only
// twice: for the Gram matrix, and for one triangular solve that turns them into their part of V.
//
// A Gram matrix loses the digits that cancel, so the work stops before the first column in which
// the earlier reflectors may have cancelled much. The caller starts again from there.
#ifndef KERNELS_FACTOR_GRAM_H
#define KERNELS_FACTOR_GRAM_H

#include "kernels/matrix/view.h"

enum { MOST_GRAM_COLUMNS = 16 };

// Returns how many reflectors it made, which is 0 only if the squares of a column are too large or
// too small to sum. Otherwise `top` and `tau` become what that many steps of LAPACK's geqr2 leave,
// and `gram` becomes the upper triangle by whose inverse the rows below are to be multiplied.
int64_t reflectors_from_gram(View top, View gram, char *tau);

#endif
