// NumPy's .npy format, versions 1 to 3.
#ifndef APP_IO_NPY_H
#define APP_IO_NPY_H

#include <stdio.h>

#include "app/io/matrix_format.h"

#define NPY_MAGIC "\x93NUMPY"

enum { NPY_WRITTEN_HEADER_BYTES = 128 };

// npy_header.c
bool npy_probe(MatrixFile *file, Status *status);
// Results are written in Fortran order.
void npy_write_header(FILE *out, ElementType type, int64_t rows, int64_t cols);

// npy_read.c
bool npy_read(const MatrixFile *file, const Matrix *matrix, int threads, Status *status);

// npy_write.c. A FileWriter for a View.
void npy_write(FILE *out, const void *view);
// Every rank writes a share of C. Collective. Agree on the status afterwards.
void npy_write_parallel(const char *path, const Matrix *c, Status *status);

#endif
