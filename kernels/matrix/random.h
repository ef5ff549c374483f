// Generated operands. An entry depends on the seed, the operand, its row and its column alone.
#ifndef KERNELS_MATRIX_RANDOM_H
#define KERNELS_MATRIX_RANDOM_H

#include "kernels/matrix/view.h"

// Folds a global row number into the form that random_fill takes.
uint32_t random_row_code(int64_t row);
// Fills `count` elements of global column `col` with parts that are uniform in [-1, 1).
void random_fill(void *column, ElementType type, int64_t count, const uint32_t *row_codes,
                 int64_t col, uint64_t seed, int operand);

#endif
