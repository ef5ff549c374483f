// The arguments of a call as the caller gave them, and their translation into the engine's terms.
// Everything here is local, and fails the context's status for a bad argument.
#ifndef COMM_API_ARGUMENTS_H
#define COMM_API_ARGUMENTS_H

#include "comm/api/context.h"
#include "comm/api/routines.h"
#include "comm/eigen/tridiagonal.h"

// A grid on some of the context's ranks.
typedef struct {
    GridDim dims[3];
    const int *ranks; // as in a Matrix
} OtherGrid;

typedef enum { TO_RUN, TO_PREPARE, TO_VERIFY } Purpose;

struct Call;

typedef struct {
    bool (*check)(struct Call *call);
    void (*algorithm)(struct Call *call);
} Steps;

// A routine reads only the fields that its function in gridmul.h has.
typedef struct {
    char transa, transb;
    const void *alpha, *beta;
    const gridmul_matrix *a, *b, *c, *initial_c;
    char side, uplo, diag;
    Purpose purpose;
    int64_t *pivots;
    double *rcond, *growth;
    int kind; // of a generalised eigenproblem, as in solve_pencil
    Tridiagonal tridiagonal;
    double *eigenvalues;
    void *values, *tau;
    int64_t first, count; // of the eigenvalues; or `count` reflectors
    // For a caller with conventions of its own. The adapter's check follows the routine's, and its
    // algorithm is run instead of the routine's. Any hazard stops such a call.
    const Steps *adapter;
    void *adapter_data;
    const OtherGrid *grid_of_a, *grid_of_c; // NULL for the context's own
    // Of a matrix that one rank holds whole.
    int root;
    void *whole;
    int64_t ld;
} Arguments;

// The layout of the larger array that the matrix is part of, up to the matrix's last entry.
bool arguments_array(gridmul_context *context, const char *name, const gridmul_matrix *matrix,
                     Layout *array);
// Of a valid matrix: this rank's rows of the array above it, or its columns before it.
int64_t arguments_local_offset(gridmul_context *context, const gridmul_matrix *matrix,
                               bool of_cols);
// op(matrix). `is_read` is false when the data may be missing.
bool arguments_matrix(gridmul_context *context, const OtherGrid *grid, const char *name, char op,
                      const gridmul_matrix *matrix, bool is_read, Matrix *result);

#endif
