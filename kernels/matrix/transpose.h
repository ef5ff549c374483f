#ifndef KERNELS_MATRIX_TRANSPOSE_H
#define KERNELS_MATRIX_TRANSPOSE_H

#include <stdint.h>

// to[row + col * to_stride] = from[row * from_stride + col], for elements of 4, 8 or 16 bytes.
void transpose_copy(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                    int64_t rows, int64_t cols, int64_t size);

#endif
