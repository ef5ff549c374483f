// A rank's share of a matrix-vector product, for verification. Beside each value goes its size: the
// sum of the sizes of the terms that made it.
#ifndef KERNELS_PRODUCT_MATVEC_H
#define KERNELS_PRODUCT_MATVEC_H

#include "kernels/matrix/triangle.h"

// Its exponent has room for any chain of products of doubles, however the operands are scaled.
typedef long double Wide;

// An entry is its size, then its real part if `parts` > 1, then its imaginary part if > 2.
typedef struct {
    Wide *entries;
    Range range; // of global indices
    int parts;
} Terms;

static inline Wide *terms_at(Terms terms, int64_t index)
{
    return terms.entries + (index - terms.range.first) * terms.parts;
}

// y += weight * matrix[y's range, x's range] * x, over this rank's part. With `unsigned_values` the
// real part takes the entries' sizes too, and so is a second vector of sizes.
typedef struct {
    View view;
    Part part;
    Scalar weight;
    Terms x, y;
    bool unsigned_values;
    Triangle triangle; // only its entries count
} Matvec;

void matvec_add(const Matvec *matvec, int threads);
// The same for the main diagonal alone, taken as ones or as its real parts.
void matvec_add_diagonal(const Matvec *matvec, bool ones);

#endif
