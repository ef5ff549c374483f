// A distributed check of C = alpha op(A) op(B) + beta C0 in O(mk + kn + mn), which shares no
// arithmetic with the multiply.
//
// Rounding moves an entry of C by at most a small multiple of its entry in
// S = |alpha| |A| |B| + |beta| |C0|. A product with a random vector (Freivalds), weighted so that S
// has columns of equal size, finds the row of C that agrees least. That row is computed again, and
// each entry held to its bound. The first part makes one wrong entry stand out, and the second
// means that a right result never fails.
#ifndef COMM_SUMMA_VERIFY_H
#define COMM_SUMMA_VERIFY_H

#include "comm/api/gridmul.h"
#include "comm/layout/matrix.h"
#include "comm/ranks/world.h"

typedef struct {
    const World *world;
    int64_t m, n, k;
    Matrix a, b, c, initial_c; // this rank's parts, with op() applied; initial_c only if beta != 0
    Scalar alpha, beta;
    int64_t sum_depth;
    int strassen, threads;
    uint64_t seed; // of the random vector
} Claim;

int64_t verify_bytes(ElementType type, int64_t m, int64_t n, int64_t k);
// Collective. `memory` has verify_bytes. Every rank gets the same result.
gridmul_verification verify_product(const Claim *claim, char *memory);

#endif
