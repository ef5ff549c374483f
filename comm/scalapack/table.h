// The routines that the drop-in takes over. Each row gives
//   its name, in both letter cases;
//   the types that ScaLAPACK has it in;
//   the library's Routine that does its work;
//   its arguments, in ScaLAPACK's order, by the fields of a FortranCall that they go to, where the
//   matrix that it writes is `c`;
//   the function in shapes.c that gives the sizes of its matrices;
//   its multiply-adds, or for a move its entries, from the arguments;
//   the least of those for which GRIDMUL_PGEMM=auto looks any closer;
//   the function in thresholds.c that then decides.
#ifndef COMM_SCALAPACK_TABLE_H
#define COMM_SCALAPACK_TABLE_H

// clang-format off
#define ROUTINE_TABLE(ROW) \
    ROW(gemm,   GEMM,   ALL_TYPES,     GEMM,  GEMM_ARGUMENTS,   shape_gemm,   1.0 * *m * *n * *k, 1 << 15, gemm_gains) \
    ROW(syrk,   SYRK,   ALL_TYPES,     SYRK,  SYRK_ARGUMENTS,   shape_syrk,   0.5 * *n * *n * *k, 1 << 22, update_gains) \
    ROW(herk,   HERK,   COMPLEX_TYPES, HERK,  SYRK_ARGUMENTS,   shape_syrk,   0.5 * *n * *n * *k, 1 << 22, update_gains) \
    ROW(syr2k,  SYR2K,  ALL_TYPES,     SYR2K, SYR2K_ARGUMENTS,  shape_syrk,   1.0 * *n * *n * *k, 1 << 22, update_gains) \
    ROW(her2k,  HER2K,  COMPLEX_TYPES, HER2K, SYR2K_ARGUMENTS,  shape_syrk,   1.0 * *n * *n * *k, 1 << 22, update_gains) \
    ROW(symm,   SYMM,   ALL_TYPES,     SYMM,  SYMM_ARGUMENTS,   shape_sided,  1.0 * SIDED_TERMS,  1 << 22, symm_gains) \
    ROW(hemm,   HEMM,   COMPLEX_TYPES, HEMM,  SYMM_ARGUMENTS,   shape_sided,  1.0 * SIDED_TERMS,  1 << 22, symm_gains) \
    ROW(trmm,   TRMM,   ALL_TYPES,     TRMM,  TRMM_ARGUMENTS,   shape_sided,  0.5 * SIDED_TERMS,  1 << 22, trsm_gains) \
    ROW(geadd,  GEADD,  ALL_TYPES,     GEADD, GEADD_ARGUMENTS,  shape_geadd,  1.0 * *m * *n,      1 << 13, geadd_gains) \
    ROW(tran,   TRAN,   REAL_TYPES,    GEADD, TRAN_ARGUMENTS,   shape_tran,   1.0 * *m * *n,      1 << 13, move_gains) \
    ROW(tranu,  TRANU,  COMPLEX_TYPES, GEADD, TRAN_ARGUMENTS,   shape_tran,   1.0 * *m * *n,      1 << 13, move_gains) \
    ROW(tranc,  TRANC,  COMPLEX_TYPES, GEADD, TRAN_ARGUMENTS,   shape_tran,   1.0 * *m * *n,      1 << 13, move_gains) \
    ROW(gemr2d, GEMR2D, ALL_TYPES,     GEADD, GEMR2D_ARGUMENTS, shape_gemr2d, 1.0 * *m * *n,      1 << 13, gemr2d_gains) \
    ROW(trsm,   TRSM,   ALL_TYPES,     TRSM,  TRMM_ARGUMENTS,   shape_sided,  0.5 * SIDED_TERMS,  1 << 22, trsm_gains) \
    ROW(potrf,  POTRF,  ALL_TYPES,     POTRF, POTRF_ARGUMENTS,  shape_square, CUBE / 6,           1 << 22, factor_gains) \
    ROW(getrf,  GETRF,  ALL_TYPES,     GETRF, GETRF_ARGUMENTS,  shape_getrf,  LU_TERMS,           1 << 22, factor_gains) \
    ROW(trtri,  TRTRI,  ALL_TYPES,     TRTRI, TRTRI_ARGUMENTS,  shape_square, CUBE / 6,           1 << 22, trtri_gains)  \
    ROW(lauum,  LAUUM,  ALL_TYPES,     LAUUM, LAUUM_ARGUMENTS,  shape_square, CUBE / 6,           1 << 22, factor_gains) \
    ROW(sygst,  SYGST,  REAL_TYPES,    SYGST, SYGST_ARGUMENTS,  shape_sygst,  CUBE / 2,           1 << 22, factor_gains) \
    ROW(hegst,  HEGST,  COMPLEX_TYPES, SYGST, SYGST_ARGUMENTS,  shape_sygst,  CUBE / 2,           1 << 22, factor_gains) \
    ROW(syngst, SYNGST, REAL_TYPES,    SYGST, SYNGST_ARGUMENTS, shape_sygst,  CUBE / 2,           1 << 22, factor_gains) \
    ROW(hengst, HENGST, COMPLEX_TYPES, SYGST, SYNGST_ARGUMENTS, shape_sygst,  CUBE / 2,           1 << 22, factor_gains) \
    ROW(sytrd,  SYTRD,  REAL_TYPES,    SYTRD, SYTRD_ARGUMENTS,  shape_square, CUBE * 2 / 3,       1 << 22, eigen_gains) \
    ROW(hetrd,  HETRD,  COMPLEX_TYPES, SYTRD, SYTRD_ARGUMENTS,  shape_square, CUBE * 2 / 3,       1 << 22, eigen_gains) \
    ROW(syntrd, SYNTRD, REAL_TYPES,    SYTRD, SYTRD_ARGUMENTS,  shape_square, CUBE * 2 / 3,       1 << 22, eigen_gains) \
    ROW(hentrd, HENTRD, COMPLEX_TYPES, SYTRD, HENTRD_ARGUMENTS, shape_square, CUBE * 2 / 3,       1 << 22, eigen_gains) \
    ROW(stedc,  STEDC,  REAL_TYPES,    STEDC, STEDC_ARGUMENTS,  shape_stedc,  CUBE * 2 / 3,       1 << 22, eigen_gains) \
    ROW(ormtr,  ORMTR,  REAL_TYPES,    ORMTR, ORMTR_ARGUMENTS,  shape_ormtr,  1.0 * SIDED_TERMS,  1 << 22, ormtr_gains) \
    ROW(unmtr,  UNMTR,  COMPLEX_TYPES, ORMTR, ORMTR_ARGUMENTS,  shape_ormtr,  1.0 * SIDED_TERMS,  1 << 22, ormtr_gains)

#define CUBE (1.0 * *n * *n * *n)
#define SIDED_TERMS (1.0 * *m * *n * (*side == 'L' || *side == 'l' ? *m : *n))
#define LU_TERMS (*m < *n ? 0.5 * *m * *m * (*n - *m / 3.0) : 0.5 * *n * *n * (*m - *n / 3.0))

// A routine that is written in Fortran also takes the length of each of its strings, at the end.
#define MATRIX(X, name) X(name) X(i##name) X(j##name) X(desc##name)
#define GEMM_ARGUMENTS(X) X(transa) X(transb) X(m) X(n) X(k) X(alpha) MATRIX(X, a) MATRIX(X, b) X(beta) MATRIX(X, c)
#define SYRK_ARGUMENTS(X) X(uplo) X(transa) X(n) X(k) X(alpha) MATRIX(X, a) X(beta) MATRIX(X, c)
#define SYR2K_ARGUMENTS(X) X(uplo) X(transa) X(n) X(k) X(alpha) MATRIX(X, a) MATRIX(X, b) X(beta) MATRIX(X, c)
#define SYMM_ARGUMENTS(X) X(side) X(uplo) X(m) X(n) X(alpha) MATRIX(X, a) MATRIX(X, b) X(beta) MATRIX(X, c)
#define TRMM_ARGUMENTS(X) X(side) X(uplo) X(transa) X(diag) X(m) X(n) X(alpha) MATRIX(X, a) MATRIX(X, c)
#define TRAN_ARGUMENTS(X) X(m) X(n) X(alpha) MATRIX(X, a) X(beta) MATRIX(X, c)
#define GEADD_ARGUMENTS(X) X(transa) TRAN_ARGUMENTS(X)
#define GEMR2D_ARGUMENTS(X) X(m) X(n) MATRIX(X, a) MATRIX(X, c) X(ictxt)
#define LAUUM_ARGUMENTS(X) X(uplo) X(n) MATRIX(X, c) X(length1)
#define POTRF_ARGUMENTS(X) X(uplo) X(n) MATRIX(X, c) X(info) X(length1)
#define GETRF_ARGUMENTS(X) X(m) X(n) MATRIX(X, c) X(ipiv) X(info)
#define TRTRI_ARGUMENTS(X) X(uplo) X(diag) X(n) MATRIX(X, c) X(info) X(length1) X(length2)
#define PENCIL(X) X(ibtype) X(uplo) X(n) MATRIX(X, c) MATRIX(X, a) X(scale)
#define SYGST_ARGUMENTS(X) PENCIL(X) X(info) X(length1)
#define SYNGST_ARGUMENTS(X) PENCIL(X) X(work) X(lwork) X(info) X(length1)
#define REDUCTION(X) X(uplo) X(n) MATRIX(X, c) X(d) X(e) X(tau) X(work) X(lwork)
#define SYTRD_ARGUMENTS(X) REDUCTION(X) X(info) X(length1)
#define HENTRD_ARGUMENTS(X) REDUCTION(X) X(other_work) X(other_lwork) X(info) X(length1)
#define STEDC_ARGUMENTS(X) \
    X(compz) X(n) X(d) X(e) MATRIX(X, c) X(work) X(lwork) X(other_work) X(other_lwork) X(info) X(length1)
#define ORMTR_ARGUMENTS(X) \
    X(side) X(uplo) X(transa) X(m) X(n) MATRIX(X, a) X(tau) MATRIX(X, c) X(work) X(lwork) X(info) \
    X(length1) X(length2) X(length3)
// clang-format on

#define ROUTINE_ID(name, NAME, ...) ROUTINE_##NAME,
typedef enum { ROUTINE_TABLE(ROUTINE_ID) ROUTINE_COUNT } RoutineId;

#endif
