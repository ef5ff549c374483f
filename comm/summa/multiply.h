// C = alpha op(A) op(B) + beta C by the SUMMA of van de Geijn and Watts, on a rows x cols x layers
// grid of p ranks, whose layers split k. A rank does 2 m n k / p flops (four times that if complex)
// and receives up to (m / rows + n / cols) k / layers entries of A and B.
#ifndef COMM_SUMMA_MULTIPLY_H
#define COMM_SUMMA_MULTIPLY_H

#include "comm/summa/account.h"
#include "comm/summa/gemm.h"

// Collective. The matrices must have the layouts of the plan that engine_arrange last laid out.
void summa_multiply(Engine *engine, Account *account, const Gemm *gemm);

#endif
