// A matrix whose memory the executable holds.
#ifndef APP_RUN_OWNED_MATRIX_H
#define APP_RUN_OWNED_MATRIX_H

#include "comm/task/task.h"
#include "comm/task/toolkit.h"

typedef struct {
    Matrix matrix; // column-major
    Buffer buffer;
} OwnedMatrix;

// The values start as zeros. False when there is no memory for them.
bool owned_matrix_allocate(OwnedMatrix *owned, Layout layout, int rank, ElementType type);
void owned_matrix_free(OwnedMatrix *owned);
void matrix_generate(const Matrix *matrix, uint64_t seed, Operand operand, int threads);
// Makes either triangle of a generated square matrix well conditioned, with its diagonal or with
// ones there, and positive definite when it is mirrored.
void matrix_condition(const Matrix *matrix, int threads);

#endif
