// The level 3 products and the sum of two matrices, each with its verification. All run on the
// executor in comm/summa/executor.h.
#ifndef COMM_SUMMA_LEVEL3_H
#define COMM_SUMMA_LEVEL3_H

#include "comm/summa/executor.h"
#include "comm/summa/verify.h"

// The matrices' forms make it gemm, symm, hemm, syrk or herk. With `adds_mirror` it is syr2k
// or her2k: the transpose of alpha A B, conjugated for a Hermitian C, is added too.
void level3_multiply(Executor *executor, const Gemm *gemm, bool adds_mirror);
// to = keep * to + weight * from
void level3_add(Executor *executor, const Matrix *to, Scalar keep, Scalar weight,
                const Matrix *from);

// What must hold after such a multiply, whatever the order of its sums. `initial` is C before it.
Claim level3_claim(const Gemm *gemm, const Matrix *initial);
// If the call verifies, checks the claim, and fails the status when it does not hold.
void level3_verify(Executor *executor, const Claim *claim);
// The same for left * right = initial, after a solve or a factorization.
void level3_verify_factors(Executor *executor, const Matrix *left, const Matrix *right,
                           const Matrix *initial);

#endif
