// Matrix Market: array and coordinate, every field and symmetry.
#ifndef APP_IO_MTX_H
#define APP_IO_MTX_H

#include <stdio.h>

#include "app/io/matrix_format.h"

bool mtx_probe(MatrixFile *file, Status *status);
bool mtx_read(const MatrixFile *file, const Matrix *matrix, int threads, Status *status);
// A FileWriter for a View.
void mtx_write(FILE *out, const void *view);

#endif
