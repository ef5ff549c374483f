// The arguments of a call as the caller gave them, and their translation into the engine's terms.
// Everything here is local, and fails the context's status for a bad argument.
#ifndef COMM_API_ARGUMENTS_H
#define COMM_API_ARGUMENTS_H

#include "comm/api/context.h"
#include "comm/layout/matrix.h"

// A routine reads only the fields that its function in gridmul.h has.
typedef struct {
    char transa, transb;
    const void *alpha, *beta;
    const gridmul_matrix *a, *b, *c, *initial_c;
    // Of a matrix that one rank holds whole.
    int root;
    void *whole;
    int64_t ld;
} Arguments;

// The layout of the larger array that the matrix is part of, up to the matrix's last entry.
bool arguments_array(gridmul_context *context, const char *name, const gridmul_matrix *matrix,
                     Layout *array);
// op(matrix). `is_read` is false when the data may be missing.
bool arguments_matrix(gridmul_context *context, const char *name, char op,
                      const gridmul_matrix *matrix, bool is_read, Matrix *result);

#endif
