// What the programs that check libgridmul as a guest have in common.
#ifndef TESTS_LIB_GUEST_H
#define TESTS_LIB_GUEST_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "comm/api/gridmul.h"

static int rank, failures;
static const double ONE = 1, ZERO = 0;

#define CHECK(condition) check(condition, #condition, __LINE__)
static inline void check(bool holds, const char *text, int line)
{
    if (!holds && failures++ < 10)
        printf("rank %d, line %d: %s\n", rank, line, text);
}

static inline gridmul_matrix filled(gridmul_context *context, int64_t rows, int64_t cols,
                                    double value)
{
    gridmul_matrix matrix = {GRIDMUL_FLOAT64, rows, cols, .block_rows = 64, .block_cols = 64};
    int64_t width = 0;
    gridmul_local_size(context, &matrix, &matrix.ld, &width);
    double *data = matrix.data = malloc(sizeof(double) * (size_t)(matrix.ld * width + 1));
    for (int64_t i = 0; i < matrix.ld * width; i++)
        data[i] = value;
    return matrix;
}

static inline bool all_are(gridmul_context *context, const gridmul_matrix *matrix, double value)
{
    int64_t rows = 0, cols = 0, count = 0;
    gridmul_local_size(context, matrix, &rows, &cols);
    for (int64_t i = 0; i < rows * cols; i++)
        count += ((const double *)matrix->data)[i] == value;
    return count == rows * cols;
}

#endif
