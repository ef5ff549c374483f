// SUMMA on a rows x cols x layers grid.
#ifndef COMM_SUMMA_MULTIPLY_H
#define COMM_SUMMA_MULTIPLY_H

#include "comm/summa/account.h"

// c = alpha * a * b + beta * c, on this rank's parts of op(A), op(B) and C, by the plan that the
// engine has just arranged. Collective.
void summa_multiply(Engine *engine, Account *account, Scalar alpha, View a, View b, Scalar beta,
                    View c);

#endif
