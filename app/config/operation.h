// The values of matrix.operation, as rows of one table, and the library calls behind each.
#ifndef APP_CONFIG_OPERATION_H
#define APP_CONFIG_OPERATION_H

#include "comm/api/gridmul.h"
#include "comm/layout/matrix.h"

// In the order of the table.
#define MATRIX_OPERATION_NAMES "gemm|syrk|herk|symm|hemm|trmm|trsm|cholesky|lu"

// The keys of [matrix] that not every operation has. With beta comes an initial C.
enum {
    TAKES_B = 1,
    TAKES_ALPHA = 2,
    TAKES_BETA = 4,
    TAKES_TRANSA = 8,
    TAKES_TRANSB = 16,
    TAKES_SIDE = 32,
    TAKES_UPLO = 64,
    TAKES_DIAG = 128
};

// As BLAS spells them.
typedef struct {
    char transa, transb, side, uplo, diag;
} Letters;

// The arguments of a call. An operation in place finds a copy of B in C.
typedef struct {
    gridmul_context *context;
    Letters letters;
    const void *alpha, *beta;
    gridmul_matrix a, b, c;
    int64_t *pivots;
} Invocation;

// A function of gridmul.h, and the routine that prepares and verifies it.
typedef struct {
    int (*call)(Invocation *with);
    const struct Routine *routine;
} LibraryCall;

typedef struct {
    const char *name;
    unsigned takes;
    Form form;                                     // of the matrix that uplo is about
    double (*flops)(double m, double n, double k); // in real arithmetic
    LibraryCall result, factor; // any factorization comes first, and overwrites A
    bool solves, pivots;
} MatrixOperation;

extern const MatrixOperation MATRIX_OPERATIONS[];

static inline bool operation_is_gemm(const MatrixOperation *operation)
{
    return operation == MATRIX_OPERATIONS;
}

static inline bool operation_is_rank_update(const MatrixOperation *operation)
{
    return !(operation->takes & TAKES_B);
}

static inline bool operation_is_in_place(const MatrixOperation *operation)
{
    return !(operation->takes & TAKES_BETA);
}

static inline bool operation_factors(const MatrixOperation *operation)
{
    return operation->factor.call != NULL;
}

// Where this rank's time and bytes went, over the calls of one operation.
typedef struct {
    double panel_seconds, swap_seconds, product_seconds, blocked_seconds, moving_seconds;
    int64_t network_bytes, shared_bytes;
} Spent;

// These are collective, and return the library's code. Only a product can be verified.
int operation_prepare(const MatrixOperation *operation, const Invocation *with);
int operation_run(const MatrixOperation *operation, Invocation *with, Spent *spent);
int operation_verify(const MatrixOperation *operation, const Invocation *with,
                     const gridmul_matrix *initial_c);

#endif
