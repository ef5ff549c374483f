// One rank's part of a matrix. The root's whole copy is the part that has every index.
#ifndef COMM_LAYOUT_MATRIX_H
#define COMM_LAYOUT_MATRIX_H

#include "comm/layout/layout.h"
#include "kernels/matrix/view.h"

typedef struct {
    Part part;
    View view;     // column-major
    Buffer buffer; // empty when the values belong to another Matrix
} Matrix;

int64_t matrix_bytes(Part part, ElementType type);
// The values start as zeros. False when there is no memory for them.
bool matrix_allocate(Matrix *matrix, Part part, ElementType type);
void matrix_free(Matrix *matrix);
void matrix_generate(const Matrix *matrix, uint64_t seed, Operand operand, int threads);

// Copies `count` elements between a dense run of local rows from `first` on, and the places that
// they have in a column whose first element is global row `column_start`.
void rows_collect(char *dense, const char *column, int64_t column_start, Axis rows, int64_t first,
                  int64_t count, int64_t size);
void rows_place(char *column, int64_t column_start, const char *dense, Axis rows, int64_t first,
                int64_t count, int64_t size);

#endif
