// HPL's check of a solution of A X = alpha B, in time linear in the matrices' entries and with no
// arithmetic of the solve's. For a column x of X and b of alpha B, the scaled residual is
//
//     |A x - b| / (eps (|A| |x| + |b|) n)
//
// in the infinity norm. A product with a random vector (Freivalds) finds the column to measure.
#ifndef COMM_FACTOR_RESIDUAL_H
#define COMM_FACTOR_RESIDUAL_H

#include "comm/summa/terms.h"

// HPL accepts a solution whose scaled residual is below this.
enum { HPL_THRESHOLD = 16 };

// A may be in any form.
typedef struct {
    Matrix a, x, b;
    Scalar alpha;
} System;

// The figures for the column of X whose residual looks largest.
typedef struct {
    const char *skipped; // why nothing could be measured, or NULL
    int64_t col;
    double scaled;      // HPL's figure
    double unit_over_b; // the |A x - b| / |b| at which `scaled` would be 1
    double worst_row;   // the largest residual of a row i, over |A(i, :)| |x| + |b(i)|
    // |A x| when x has random signs, over |A| |x| + |b|. It says how far independent errors cancel.
    double cancellation;
} Residual;

// Returns the size that Verifier.memory must have for residual_measure.
int64_t residual_bytes(ElementType type, int64_t order, int64_t right_hand_sides);
// Collective. Every rank gets the same result.
Residual residual_measure(const Verifier *verifier, const System *system);

#endif
