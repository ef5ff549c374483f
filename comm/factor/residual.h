// HPL's check of a solution of A X = alpha B, in time linear in the matrices' entries and with no
// arithmetic of the solve's. For a column x of X and b of alpha B, the scaled residual is
//
//     |A x - b| / (eps (|A| |x| + |b|) n)
//
// in the infinity norm. A product with a random vector finds the column that agrees least.
#ifndef COMM_FACTOR_RESIDUAL_H
#define COMM_FACTOR_RESIDUAL_H

#include "comm/api/gridmul.h"
#include "comm/summa/terms.h"

// A solution passes under this.
enum { RESIDUAL_THRESHOLD = 16 };

// A may be in any form.
typedef struct {
    Matrix a, x, b;
    Scalar alpha;
} System;

// Of the verifier's memory.
int64_t residual_bytes(ElementType type, int64_t order, int64_t right_hand_sides);
// Collective. Every rank gets the same result. It names a column, but no row or rank, since an
// error anywhere spreads over the solution. Its resolution is the largest residual that passes,
// over |b|.
gridmul_verification residual_check(const Verifier *verifier, const System *system);

#endif
