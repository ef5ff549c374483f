// Products of distributed matrices with vectors that every rank holds whole, in wide arithmetic.
// Verification rests on these alone.
#ifndef COMM_SUMMA_TERMS_H
#define COMM_SUMMA_TERMS_H

#include "comm/layout/matrix.h"
#include "comm/ranks/world.h"
#include "kernels/product/matvec.h"

typedef struct {
    const World *world;
    int threads;
    uint64_t seed; // seeds the random vectors of a check
    char *memory;
} Verifier;

Terms terms_filled(Wide *memory, Range range, int parts, Wide value);
// y += this rank's share of weight * matrix * x, for a whole matrix in any form. See Matvec.
void terms_add_product(const Verifier *verifier, const Matrix *matrix, Scalar weight, Terms x,
                       Terms y, bool unsigned_values);
// Collective. Adds up the ranks' shares.
void terms_sum(const Verifier *verifier, Terms terms);

#endif
