// SUMMA on a rows x cols x layers grid.
#ifndef COMM_SUMMA_MULTIPLY_H
#define COMM_SUMMA_MULTIPLY_H

#include "comm/summa/account.h"
#include "comm/summa/gemm.h"

// Collective. The matrices lie as the plan that the engine has just arranged wants them. A
// triangular A or B has its zeros stored.
void summa_multiply(Engine *engine, Account *account, const Gemm *gemm);

#endif
