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
#include "comm/summa/gemm.h"
#include "comm/summa/terms.h"

typedef struct {
    Gemm gemm;        // its C is the result
    Matrix initial_c; // C before the multiply, which is read only if beta != 0
    bool adds_mirror; // C also got the product's transpose or adjoint, as in syr2k and her2k
    bool is_residual; // A or B was solved for, and C is the input that their product must give back
    int64_t sum_depth; // the most roundings that a term of an entry has been through
    int strassen;      // levels
} Claim;

int64_t verify_bytes(ElementType type, int64_t m, int64_t n, int64_t k);
// Collective. Every rank gets the same result.
gridmul_verification verify_product(const Verifier *verifier, const Claim *claim);

#endif
