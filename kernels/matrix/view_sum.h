// Signed sums of equally laid out views. Those smaller than the sum count as padded with zeros.
#ifndef KERNELS_MATRIX_VIEW_SUM_H
#define KERNELS_MATRIX_VIEW_SUM_H

#include "kernels/matrix/view.h"

enum { MAX_TERMS = 4 };

typedef struct {
    int64_t rows, cols;
    int count;
    View views[MAX_TERMS];
    double signs[MAX_TERMS];
} ViewSum;

ViewSum view_sum_block(const ViewSum *sum, int64_t row, int64_t col, int64_t rows, int64_t cols);

// All views here are column-major.
void view_sum_evaluate(View to, const ViewSum *sum);
// term = keep * term + sign * from, for every term. A keep of 0 does not read its term.
void view_sum_update(const ViewSum *sum, const double *keeps, View from);

#endif
