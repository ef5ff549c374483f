// A multiply of distributed matrices, of which one may be a triangle. No MPI.
#ifndef COMM_SUMMA_GEMM_H
#define COMM_SUMMA_GEMM_H

#include "comm/layout/matrix.h"
#include "comm/panels/shape.h"

// C = alpha * A * B + beta * C, with op() applied. Of a C that is a triangle, only that is
// computed. When A or B is a triangular matrix, the other one must be C itself, and beta 0.
typedef struct {
    Scalar alpha, beta;
    Matrix of[OPERANDS];
} Gemm;

enum { ALONG_M, ALONG_N, ALONG_K, DIRECTIONS };

static inline int64_t gemm_extent(const Gemm *gemm, int direction)
{
    return direction == ALONG_M
               ? matrix_rows(&gemm->of[OPERAND_C])
               : matrix_cols(&gemm->of[direction == ALONG_N ? OPERAND_C : OPERAND_A]);
}

// There is nothing to multiply: C is empty, or alpha or k is 0.
static inline bool gemm_is_idle(const Gemm *gemm)
{
    return gemm->alpha == 0 || gemm_extent(gemm, ALONG_M) == 0 || gemm_extent(gemm, ALONG_N) == 0 ||
           gemm_extent(gemm, ALONG_K) == 0;
}

// The operand that is stored as a triangle, or else OPERANDS.
static inline Operand gemm_triangular(const Gemm *gemm)
{
    Operand operand = OPERAND_A;
    while (operand < OPERANDS && gemm->of[operand].triangle.side == WHOLE)
        operand++;
    return operand;
}

static inline bool gemm_is_in_place(const Gemm *gemm)
{
    Operand operand = gemm_triangular(gemm);
    return operand < OPERAND_C && !matrix_is_mirrored(&gemm->of[operand]);
}

// Adds the transpose of the product to a symmetric C, or its adjoint to a Hermitian one.
static inline Gemm gemm_mirror(const Gemm *gemm)
{
    bool hermitian = gemm->of[OPERAND_C].form == FORM_HERMITIAN;
    Matrix (*flip)(const Matrix *) = hermitian ? matrix_adjoint : matrix_transposed;
    return (Gemm){hermitian ? conj(gemm->alpha) : gemm->alpha,
                  1,
                  {flip(&gemm->of[OPERAND_B]), flip(&gemm->of[OPERAND_A]), gemm->of[OPERAND_C]}};
}

#endif
