// The one description of each routine, which the library, the drop-in and the executable all read.
// It needs no MPI. A row gives
//   the routine's constant and its name;
//   the operands and letters that it takes, and the form of the matrix that `uplo` is about;
//   the rows and columns of op(A), op(B) and the output, where s is m or n as `side` says, and l is
//   the lesser of the two;
//   its flops in real arithmetic;
//   the function that checks its arguments, and its algorithm.
// A routine's cost is that of the operations in its algorithm, which call_predict adds up.
#ifndef COMM_API_ROUTINES_H
#define COMM_API_ROUTINES_H

#include "comm/layout/matrix.h"
#include "comm/panels/shape.h"

// clang-format off
#define ROUTINE_TABLE(ROW) \
    ROW(GEMM,   "gemm",   PRODUCT | TAKES_TRANSA | TAKES_TRANSB | TAKES_STRASSEN, FORM_PLAIN, "mk kn mn", 2 * m * n * k, check_gemm, run_product) \
    ROW(SYRK,   "syrk",   RANK_UPDATE,             FORM_SYMMETRIC, "nk -- nn", n * (n + 1) * k,     check_rank_update, run_product) \
    ROW(HERK,   "herk",   RANK_UPDATE,             FORM_HERMITIAN, "nk -- nn", n * (n + 1) * k,     check_rank_update, run_product) \
    ROW(SYR2K,  "syr2k",  RANK_UPDATE | TAKES_B,   FORM_SYMMETRIC, "nk nk nn", 2 * n * (n + 1) * k, check_rank_update, run_product) \
    ROW(HER2K,  "her2k",  RANK_UPDATE | TAKES_B,   FORM_HERMITIAN, "nk nk nn", 2 * n * (n + 1) * k, check_rank_update, run_product) \
    ROW(SYMM,   "symm",   PRODUCT | SIDED,         FORM_SYMMETRIC, "ss mn mn", 2 * m * n * k,       check_symm,   run_product) \
    ROW(HEMM,   "hemm",   PRODUCT | SIDED,         FORM_HERMITIAN, "ss mn mn", 2 * m * n * k,       check_symm,   run_product) \
    ROW(TRMM,   "trmm",   TRIANGULAR,              FORM_PLAIN,     "ss mn mn", m * n * k,           check_trmm,   run_product) \
    ROW(TRSM,   "trsm",   TRIANGULAR,              FORM_PLAIN,     "ss mn mn", m * n * k,           check_trsm,   run_trsm) \
    ROW(POTRF,  "potrf",  TAKES_UPLO,              FORM_HERMITIAN, "-- -- nn", n * (n + 1) * (2 * n + 1) / 6, check_potrf, run_potrf) \
    ROW(POTRS,  "potrs",  TAKES_B | TAKES_UPLO,    FORM_HERMITIAN, "ss mn mn", 2 * m * n * k,       check_potrs,  run_potrs) \
    ROW(GETRF,  "getrf",  0,                       FORM_PLAIN,     "-- -- mn", k * (12 * m * n - 6 * (m + n) * k + k * (4 * k - 3)) / 6, check_getrf, run_getrf) \
    ROW(GETRS,  "getrs",  TAKES_B | TAKES_TRANSA,  FORM_PLAIN,     "ss mn mn", 2 * m * n * k,       check_getrs,  run_getrs) \
    ROW(GECON,  "gecon",  IS_UNTIMED,              FORM_PLAIN,     "nn -- nn", 8 * n * n,           check_gecon,  run_condition) \
    ROW(POCON,  "pocon",  IS_UNTIMED | TAKES_UPLO, FORM_HERMITIAN, "nn -- nn", 8 * n * n,           check_pocon,  run_condition) \
    ROW(TRTRI,  "trtri",  TAKES_UPLO | TAKES_DIAG, FORM_PLAIN,     "-- -- nn", n * n * n / 3,       check_trtri,  run_trtri) \
    ROW(LAUUM,  "lauum",  TAKES_UPLO,              FORM_PLAIN,     "-- -- nn", n * n * n / 3,       check_potrf,  run_lauum) \
    ROW(SYGST,  "sygst",  TAKES_UPLO,              FORM_HERMITIAN, "nn -- nn", n * n * n,           check_sygst,  run_sygst) \
    ROW(SYTRD,  "sytrd",  TAKES_UPLO,              FORM_HERMITIAN, "-- -- nn", 4 * n * n * n / 3,   check_sytrd,  run_sytrd) \
    ROW(ORMTR,  "ormtr",  SIDED | TAKES_TRANSA,    FORM_PLAIN,     "ss -- mn", 2 * m * n * k,       check_ormtr,  run_ormtr) \
    ROW(STEDC,  "stedc",  FLOPS_ARE_A_BOUND,       FORM_PLAIN,     "-- -- nn", 4 * n * n * n / 3,   check_stedc,  run_stedc) \
    ROW(HEEV,   "heev",   TAKES_UPLO | IS_DRIVER,  FORM_HERMITIAN, "nn -- nn", 14 * n * n * n / 3,  check_heev,   run_heev) \
    ROW(HEGV,   "hegv",   TAKES_UPLO | IS_DRIVER,  FORM_HERMITIAN, "nn nn nn", 7 * n * n * n,       check_hegv,   run_hegv) \
    ROW(GEQRF,  "geqrf",  0,                       FORM_PLAIN,     "-- -- mn", REFLECTING_ITSELF,   check_geqrf,  run_geqrf) \
    ROW(UNMQR,  "unmqr",  TAKES_SIDE | TAKES_TRANSA, FORM_PLAIN,   "sk -- mn", s > 0 ? m * n * k * (4 - 2 * k / s) : 0, check_unmqr, run_unmqr) \
    ROW(UNGQR,  "ungqr",  0,                       FORM_PLAIN,     "mk -- mn", REFLECTING_ITSELF,   check_ungqr,  run_ungqr) \
    ROW(GELS,   "gels",   TAKES_TRANSA | IS_DRIVER, FORM_PLAIN,    "mk -- mn", 2 * m * k * (k + 2 * n), check_gels, run_gels) \
    ROW(GESVD,  "gesvd",  IS_DRIVER,               FORM_PLAIN,     "ml ln mn", (6 * m * n + 22 * k * k) * k, check_gesvd, run_gesvd) \
    ROW(GEADD,  "geadd",  IS_MOVE | TAKES_ALPHA | TAKES_BETA | TAKES_TRANSA, FORM_PLAIN, "mn -- mn", 2 * m * n, check_geadd, run_geadd) \
    ROW(SPREAD, "spread", IS_MOVE | IS_UNTIMED,    FORM_PLAIN,     "mn -- mn", 0,                   check_spread, run_copy) \
    ROW(GATHER, "gather", IS_MOVE | IS_UNTIMED,    FORM_PLAIN,     "mn -- mn", 0,                   check_gather, run_copy)

#define REFLECTING_ITSELF (k * (12 * m * n - 6 * (m + n) * k + 4 * k * k) / 3)

// A routine that takes B and no beta overwrites B, which is then its output.
enum {
    TAKES_B = 1, TAKES_ALPHA = 2, TAKES_BETA = 4, TAKES_TRANSA = 8, TAKES_TRANSB = 16,
    TAKES_SIDE = 32, TAKES_UPLO = 64, TAKES_DIAG = 128, TAKES_STRASSEN = 256,
    IS_MOVE = 512,
    IS_UNTIMED = 1024,        // gridmul_last_timings goes on describing the call before it
    FLOPS_ARE_A_BOUND = 2048, // the data decide how many of them are done
    IS_DRIVER = FLOPS_ARE_A_BOUND | 4096, // is composed of other routines
    PRODUCT = TAKES_B | TAKES_ALPHA | TAKES_BETA,
    RANK_UPDATE = TAKES_ALPHA | TAKES_BETA | TAKES_TRANSA | TAKES_UPLO,
    SIDED = TAKES_SIDE | TAKES_UPLO,
    TRIANGULAR = TAKES_B | TAKES_ALPHA | TAKES_TRANSA | SIDED | TAKES_DIAG
};
// clang-format on

typedef struct {
    const char *name;
    unsigned takes;
    Form form;
    const char *shapes;
} Routine;

#define ROUTINE_ID(ID, ...) ID,
#define ROUTINE_ROW(ID, name, takes, form, shapes, ...) {name, takes, form, shapes},
#define ROUTINE_FLOPS(ID, name, takes, form, shapes, flops, ...) routine == (ID) ? (flops):
typedef enum { ROUTINE_TABLE(ROUTINE_ID) ROUTINE_COUNT } RoutineId;
// The table and these functions are in the header so that the drop-in can count a call's flops in a
// few instructions.
static const Routine ROUTINES[] = {ROUTINE_TABLE(ROUTINE_ROW)};

static inline bool routine_is_driver(RoutineId routine)
{
    return (ROUTINES[routine].takes & IS_DRIVER) == IS_DRIVER;
}

// The output is m x n, and sums run over k. A matrix that the routine lacks has NO_SIZE.
enum { SIZE_M, SIZE_N, SIZE_K, SIZE_COUNT, NO_SIZE = SIZE_COUNT };

// The size that counts the rows (0) or the columns (1) of op(operand).
static inline int routine_size_of(RoutineId routine, char side, Operand operand, int dimension)
{
    char letter = ROUTINES[routine].shapes[3 * operand + dimension];
    if (letter == 's')
        return side == 'R' || side == 'r' ? SIZE_N : SIZE_M;
    return letter == 'm' ? SIZE_M : letter == 'n' ? SIZE_N : letter == '-' ? NO_SIZE : SIZE_K;
}

// A size that the routine's shapes do not name is replaced by the one that it equals.
static inline void routine_complete_sizes(RoutineId routine, char side, int64_t sizes[SIZE_COUNT])
{
    const char *shapes = ROUTINES[routine].shapes;
    sizes[SIZE_M] = sizes[routine_size_of(routine, side, OPERAND_C, 0)];
    if (shapes[1] == 's')
        sizes[SIZE_K] = sizes[routine_size_of(routine, side, OPERAND_A, 0)];
    else if (shapes[1] != 'k' && !(ROUTINES[routine].takes & IS_MOVE))
        sizes[SIZE_K] = sizes[sizes[SIZE_M] < sizes[SIZE_N] ? SIZE_M : SIZE_N];
}

static inline double routine_flops(RoutineId routine, char side, const int64_t sizes[SIZE_COUNT])
{
    double m = (double)sizes[SIZE_M], n = (double)sizes[SIZE_N], k = (double)sizes[SIZE_K];
    double s = side == 'R' || side == 'r' ? n : m;
    return ROUTINE_TABLE(ROUTINE_FLOPS) 0;
}

#endif
