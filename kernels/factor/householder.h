// Householder's reflector H = I - tau v v^H, whose adjoint takes a column (head, tail) to (beta,
// 0), in about 3 n flops for n real entries of any size, from subnormal to the largest.
#ifndef KERNELS_FACTOR_HOUSEHOLDER_H
#define KERNELS_FACTOR_HOUSEHOLDER_H

#include "kernels/matrix/view.h"

// A sum of squares in three ranges of size, as in Blue's norm, so that none overflows or
// underflows. The sums of a column's parts can be added up range by range.
enum { SMALL_SQUARES, MEDIUM_SQUARES, LARGE_SQUARES, SQUARE_RANGES };
typedef struct {
    double sums[SQUARE_RANGES];
} Squares;

// v = (1, tail * lift * scale). The lift is a power of 2, which is 1 unless the product of the two
// would be out of range.
typedef struct {
    double beta, lift;
    Scalar tau, scale;
} Reflector;

// Sums the squares of the entries of a column, which must be contiguous.
Squares column_squares(View column);
// A tail whose norm is at most `negligible` is taken for 0.
Reflector reflector_of(ElementType type, Scalar head, Squares tail, double negligible);
// Turns a part of the tail into that part of v.
void reflector_scale_tail(const Reflector *reflector, View tail);

#endif
