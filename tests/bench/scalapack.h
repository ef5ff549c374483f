// ScaLAPACK has no header of its own.
#ifndef TESTS_BENCH_SCALAPACK_H
#define TESTS_BENCH_SCALAPACK_H

void Cblacs_get(int context, int what, int *value);
void Cblacs_gridinit(int *context, const char *order, int rows, int cols);
void Cblacs_gridinfo(int context, int *rows, int *cols, int *row, int *col);
void Cblacs_gridexit(int context);
int numroc_(const int *extent, const int *block, const int *me, const int *first,
            const int *owners);
void pdgemm_(const char *, const char *, const int *, const int *, const int *, const double *,
             const double *, const int *, const int *, const int *, const double *, const int *,
             const int *, const int *, const double *, double *, const int *, const int *,
             const int *);
void Cblacs_gridmap(int *context, const int *ranks, int ld, int rows, int cols);
void Cblacs_exit(int keeps_mpi);
void Cdgesd2d(int context, int m, int n, const double *data, int ld, int row, int col);
void Cdgerv2d(int context, int m, int n, double *data, int ld, int row, int col);
void pdgetrf_(const int *, const int *, double *, const int *, const int *, const int *, int *,
              int *);

#endif
