/* libgridmul: products, solves and factors of block-cyclic matrices in the caller's memory. */
#ifndef GRIDMUL_H
#define GRIDMUL_H

#include <mpi.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Functions that return an int return one of these. Collective ones return it on every rank. */
enum {
    GRIDMUL_SUCCESS,
    GRIDMUL_MACHINE_FAILED,
    GRIDMUL_BAD_ARGUMENT,
    GRIDMUL_WRONG_RESULT,
    GRIDMUL_BREAKDOWN
};

typedef enum {
    GRIDMUL_FLOAT32,
    GRIDMUL_FLOAT64,
    GRIDMUL_COMPLEX64,
    GRIDMUL_COMPLEX128
} gridmul_type;

/* Flags for gridmul_matrix.dealing. */
enum {
    GRIDMUL_SWAPPED = 1,      /* rows go to process columns, and columns to process rows */
    GRIDMUL_LAYERED_ROWS = 2, /* the rows are first cut into even ranges, one for each layer */
    GRIDMUL_LAYERED_COLS = 4
};

/* A block-cyclic matrix in the caller's memory. Local storage is column-major. Indices start at 0.
   After ld, a field left at zero means the plain case. */
typedef struct {
    gridmul_type type;
    int64_t rows, cols;
    int64_t block_rows, block_cols;
    void *data;
    int64_t ld;
    /* The matrix starts at this entry of a larger array. All other fields but rows and cols
       describe that array. */
    int64_t row_offset, col_offset;
    int64_t first_block_rows, first_block_cols; /* when the first block has another size */
    int first_row_owner, first_col_owner;       /* the process row and column that hold it */
    int dealing;
} gridmul_matrix;

typedef struct gridmul_context gridmul_context;

/* Collective. Rank r of comm sits at row r % rows and column r / rows. On failure *context is NULL.
 */
int gridmul_create(MPI_Comm comm, int rows, int cols, gridmul_context **context);
/* The same with several such grids, one after another. A matrix without a LAYERED flag lies on a
   grid of rows x (cols * layers). */
int gridmul_create_layered(MPI_Comm comm, int rows, int cols, int layers,
                           gridmul_context **context);
/* For languages that hold a communicator as a Fortran handle. */
int gridmul_create_fortran(MPI_Fint comm, int rows, int cols, gridmul_context **context);
/* Waits for no other rank, so ranks may end their contexts in any order. */
void gridmul_destroy(gridmul_context *context);
/* Why the latest call failed. For NULL, why gridmul_create can. */
const char *gridmul_error(const gridmul_context *context);

/* Takes the INI keys that apply, such as "summa.strassen", "grid.threads", "run.memory" and
   "run.verify". Every rank must set the same, but for grid.threads. */
int gridmul_set(gridmul_context *context, const char *key, const char *value);

/* Collective. C = alpha op(A) op(B) + beta C, where op is 'N', 'T' or 'C'. alpha and beta point to
   values of the matrices' type. After code 1 or 2, C is as it was, unless MPI failed. */
int gridmul_gemm(gridmul_context *context, char transa, char transb, const void *alpha,
                 const gridmul_matrix *a, const gridmul_matrix *b, const void *beta,
                 gridmul_matrix *c);
/* Collective. Plans and allocates as gridmul_gemm would, and multiplies nothing. */
int gridmul_prepare(gridmul_context *context, char transa, char transb, const void *alpha,
                    const gridmul_matrix *a, const gridmul_matrix *b, const void *beta,
                    const gridmul_matrix *c);
/* Collective. Checks that c holds alpha op(A) op(B) + beta C0. initial_c may be NULL if beta is 0.
   The bound is that of the context's summa.strassen. */
int gridmul_verify(gridmul_context *context, char transa, char transb, const void *alpha,
                   const gridmul_matrix *a, const gridmul_matrix *b, const void *beta,
                   const gridmul_matrix *initial_c, const gridmul_matrix *c);

/* Collective. The level 3 BLAS of these names, for real and complex types alike. A triangle that
   `uplo` does not name is neither used nor changed, nor is a unit diagonal. Of herk, alpha and beta
   point to real numbers, and of her2k beta does. An input that overlaps the output is a bad
   argument. */
int gridmul_syrk(gridmul_context *context, char uplo, char trans, const void *alpha,
                 const gridmul_matrix *a, const void *beta, gridmul_matrix *c);
int gridmul_herk(gridmul_context *context, char uplo, char trans, const void *alpha,
                 const gridmul_matrix *a, const void *beta, gridmul_matrix *c);
int gridmul_syr2k(gridmul_context *context, char uplo, char trans, const void *alpha,
                  const gridmul_matrix *a, const gridmul_matrix *b, const void *beta,
                  gridmul_matrix *c);
int gridmul_her2k(gridmul_context *context, char uplo, char trans, const void *alpha,
                  const gridmul_matrix *a, const gridmul_matrix *b, const void *beta,
                  gridmul_matrix *c);
int gridmul_symm(gridmul_context *context, char side, char uplo, const void *alpha,
                 const gridmul_matrix *a, const gridmul_matrix *b, const void *beta,
                 gridmul_matrix *c);
int gridmul_hemm(gridmul_context *context, char side, char uplo, const void *alpha,
                 const gridmul_matrix *a, const gridmul_matrix *b, const void *beta,
                 gridmul_matrix *c);
int gridmul_trmm(gridmul_context *context, char side, char uplo, char trans, char diag,
                 const void *alpha, const gridmul_matrix *a, gridmul_matrix *b);
/* Collective. C = alpha op(A) + beta C. With alpha 1 and beta 0 it transposes or redistributes. */
int gridmul_geadd(gridmul_context *context, char trans, const void *alpha, const gridmul_matrix *a,
                  const void *beta, gridmul_matrix *c);

/* Collective. BLAS's and LAPACK's routines of these names. GRIDMUL_BREAKDOWN means that A is
   singular or not positive definite: a solve then leaves B as it was, potrf leaves A partly
   factored, and getrf still completes its factors. */
int gridmul_trsm(gridmul_context *context, char side, char uplo, char trans, char diag,
                 const void *alpha, const gridmul_matrix *a, gridmul_matrix *b);
int gridmul_potrf(gridmul_context *context, char uplo, gridmul_matrix *a);
int gridmul_potrs(gridmul_context *context, char uplo, const gridmul_matrix *a, gridmul_matrix *b);
/* Row i was swapped with row pivots[i]. Every rank has all min(rows, cols) pivots. */
int gridmul_getrf(gridmul_context *context, gridmul_matrix *a, int64_t *pivots);
int gridmul_getrs(gridmul_context *context, char trans, const gridmul_matrix *a,
                  const int64_t *pivots, gridmul_matrix *b);

/* Collective. From a square A and the factors that getrf or potrf made of a copy of it, estimates
   the reciprocal of A's condition number in the 1-norm, once its rows and columns are scaled. Under
   the type's roundoff, 2^-53 or 2^-24, A is singular to working precision. `growth` gets the norm
   of U over that of A. Either may be NULL, and both are NaN if A holds inf or NaN. */
int gridmul_gecon(gridmul_context *context, const gridmul_matrix *a, const gridmul_matrix *factors,
                  const int64_t *pivots, double *rcond, double *growth);
int gridmul_pocon(gridmul_context *context, char uplo, const gridmul_matrix *a,
                  const gridmul_matrix *factor, double *rcond);

/* In the rest of the routines, `values` and `tau` are whole on every rank. Values are real, in the
   precision of the matrix, and `tau` has its type. */

/* Collective. The eigenvalues `first` to `first + count - 1` of a symmetric or Hermitian A,
   ascending and counted from 0. The first `count` columns of `vectors` get their eigenvectors,
   unless it is NULL. A's triangle is overwritten. hegv solves A x = lambda B x, and overwrites B's
   triangle with its Cholesky factor. GRIDMUL_BREAKDOWN means that B is not positive definite. */
int gridmul_heev(gridmul_context *context, char uplo, gridmul_matrix *a, int64_t first,
                 int64_t count, void *values, gridmul_matrix *vectors);
int gridmul_hegv(gridmul_context *context, char uplo, gridmul_matrix *a, gridmul_matrix *b,
                 int64_t first, int64_t count, void *values, gridmul_matrix *vectors);

/* Collective. geqrf factors A = Q R, and stores Q as LAPACK does, in min(rows, cols) reflectors.
   unmqr multiplies C by that Q, or with 'C' by its adjoint. ungqr overwrites the reflectors with
   the first columns of Q, and A may not have more columns than rows. */
int gridmul_geqrf(gridmul_context *context, gridmul_matrix *a, void *tau);
int gridmul_unmqr(gridmul_context *context, char side, char trans, const gridmul_matrix *a,
                  const void *tau, gridmul_matrix *c);
int gridmul_ungqr(gridmul_context *context, gridmul_matrix *a, const void *tau);
/* Collective. The least-squares solution of op(A) X = B, or that of least norm. B has
   max(rows, cols) rows: its first ones hold the right-hand sides, and get X. A is overwritten.
   GRIDMUL_BREAKDOWN means that A lacks full rank to working precision, and leaves B as it was. */
int gridmul_gels(gridmul_context *context, char trans, gridmul_matrix *a, gridmul_matrix *b);
/* Collective. A = U diag(values) VT, with k = min(rows, cols) values, descending. U is rows x k and
   VT is k x cols, and either may be NULL. A is overwritten. */
int gridmul_gesvd(gridmul_context *context, gridmul_matrix *a, void *values, gridmul_matrix *u,
                  gridmul_matrix *vt);

/* Frees this rank's workspace, which otherwise only grows. */
void gridmul_release(gridmul_context *context);

/* The rows and columns that this rank stores of the array, up to the end of the matrix. */
int gridmul_local_size(gridmul_context *context, const gridmul_matrix *matrix, int64_t *rows,
                       int64_t *cols);
/* Where this rank's local entry lies in the array. */
int gridmul_global_index(gridmul_context *context, const gridmul_matrix *matrix, int64_t local_row,
                         int64_t local_col, int64_t *row, int64_t *col);
/* Which rank holds an entry of the array, and where. */
int gridmul_local_index(gridmul_context *context, const gridmul_matrix *matrix, int64_t row,
                        int64_t col, int *rank, int64_t *local_row, int64_t *local_col);
/* Collective. Between the matrix and a whole column-major copy, which only `root` needs to give. */
int gridmul_spread(gridmul_context *context, int root, const void *whole, int64_t ld,
                   gridmul_matrix *matrix);
int gridmul_gather(gridmul_context *context, int root, void *whole, int64_t ld,
                   const gridmul_matrix *matrix);

/* Times are this rank's, in seconds. One that could not be measured, or does not apply, is NaN. */
typedef struct {
    int64_t depth;             /* of k */
    double panel_seconds[2];   /* of A and B: from the start of their assembly to its end */
    double blocked_seconds[2]; /* the part of that which the rank spent packing or waiting */
    double product_seconds;
} gridmul_step;

typedef struct {
    double seconds; /* of the whole call */
    double
        setup_seconds; /* checking, planning, allocating, and waiting for the last rank to call */
    double moving_seconds; /* redistributing */
    double sum_seconds;    /* summing layers, after the last product */
    double verify_seconds;
    gridmul_step steps;                  /* added up */
    int64_t network_bytes, shared_bytes; /* over all ranks, they add up to the entries moved */
    int64_t workspace_bytes;             /* that this rank holds */
    int64_t slabs;                       /* how many multiplies or sweeps the call was cut into */
    int rows, cols, layers;              /* of the grid that multiplied */
    int moved[3];                        /* whether A, B and C were redistributed */
    int shared;                          /* whether panels passed through shared memory */
} gridmul_timings;

typedef enum { GRIDMUL_UNCHECKED, GRIDMUL_PASSED, GRIDMUL_FAILED, GRIDMUL_SKIPPED } gridmul_outcome;

typedef struct {
    gridmul_outcome outcome;
    int rank;           /* that holds the wrong entry */
    int64_t row, col;   /* of that entry */
    double residual;    /* the largest error over its bound, which passes up to 1 */
    double resolution;  /* the bound over the size of the entries */
    const char *reason; /* why it was skipped */
} gridmul_verification;

/* Of the latest routine or gridmul_prepare, and of the latest check. */
void gridmul_last_timings(const gridmul_context *context, gridmul_timings *timings);
void gridmul_last_verification(const gridmul_context *context, gridmul_verification *verification);

/* Called on the calling thread during a multiply. Either may be NULL. */
void gridmul_observe(gridmul_context *context, void (*flops_done)(void *data, double flops),
                     void (*step_done)(void *data, const gridmul_step *step), void *data);

/* Measured rates for the planner, as in the `fit` of a record of gridmul bench. Zero keeps what it
   assumes. Every rank must give the same. */
typedef struct {
    double latency_seconds, bytes_per_second, core_seconds_per_byte;
} gridmul_link;

int gridmul_set_rates(gridmul_context *context, double float64_flops_per_second,
                      gridmul_link within_node, gridmul_link between_nodes);

#ifdef __cplusplus
}
#endif

#endif
