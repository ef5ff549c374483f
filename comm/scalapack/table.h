// The routines that the drop-in takes over. Each row gives
//   its name, in both letter cases; the second is also the library's Routine;
//   the types that ScaLAPACK has it in;
//   its arguments, in ScaLAPACK's order, by the fields of a FortranCall that they go to;
//   the function in descriptors.c that gives the sizes of its matrices;
//   its multiply-adds, from the arguments;
//   the least of those for which GRIDMUL_PGEMM=auto looks any closer;
//   the function in thresholds.c that then decides.
#ifndef COMM_SCALAPACK_TABLE_H
#define COMM_SCALAPACK_TABLE_H

// clang-format off
#define ROUTINE_TABLE(ROW) \
    ROW(gemm, GEMM, ALL_TYPES, GEMM_ARGUMENTS, sizes_of_gemm, 1.0 * *m * *n * *k, 1 << 15, gemm_gains)

#define MATRIX(X, name) X(name) X(i##name) X(j##name) X(desc##name)
#define GEMM_ARGUMENTS(X) \
    X(transa) X(transb) X(m) X(n) X(k) X(alpha) MATRIX(X, a) MATRIX(X, b) X(beta) MATRIX(X, c)
// clang-format on

#define ROUTINE_ID(name, NAME, ...) ROUTINE_##NAME,
typedef enum { ROUTINE_TABLE(ROUTINE_ID) ROUTINE_COUNT } RoutineId;

#endif
