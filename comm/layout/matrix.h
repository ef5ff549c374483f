// A distributed matrix, as one rank holds it. No MPI.
#ifndef COMM_LAYOUT_MATRIX_H
#define COMM_LAYOUT_MATRIX_H

#include "comm/layout/layout.h"
#include "kernels/matrix/arena.h"
#include "kernels/matrix/view.h"

typedef struct {
    Layout layout;
    Part part;       // this rank's rows and columns
    View view;       // their values
    bool transposed; // the view's rows are contiguous, and not its columns
} Matrix;

// With its columns padded as view_padded does.
int64_t part_bytes(Part part, ElementType type);
// A matrix in `layout`, of the same type and storage order as `like`, with memory from the arena.
Matrix matrix_like(const Matrix *like, Layout layout, int rank, Arena *arena);
Matrix matrix_transposed(const Matrix *matrix);
// The sub-matrix in these ranges of global indices.
Matrix matrix_block(const Matrix *matrix, int rank, Range rows, Range cols);

#endif
