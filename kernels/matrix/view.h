// A matrix in memory. Transposes are strides and conjugation is a flag.
#ifndef KERNELS_MATRIX_VIEW_H
#define KERNELS_MATRIX_VIEW_H

#include "kernels/matrix/buffer.h"
#include "kernels/matrix/element.h"
#include "kernels/matrix/integers.h"

// One of the two strides, which count elements, is 1.
typedef struct {
    char *data;
    int64_t rows, cols, row_stride, col_stride;
    ElementType type;
    bool conjugate;
} View;

static inline char *view_at(View view, int64_t row, int64_t col)
{
    return view.data + (row * view.row_stride + col * view.col_stride) * ELEMENTS[view.type].size;
}

static inline int64_t view_bytes(View view)
{
    return view.rows * view.cols * ELEMENTS[view.type].size;
}

// The value that the view means, with its conjugation.
static inline Scalar view_entry(View view, int64_t row, int64_t col)
{
    Scalar value = element_load(view.type, view_at(view, row, col));
    return view.conjugate ? conj(value) : value;
}

// Column-major with no gaps.
View view_dense(void *data, ElementType type, int64_t rows, int64_t cols);
View view_transpose(View view);
// The conjugate transpose.
View view_adjoint(View view);
// The part of the given block that lies inside `view`, which may be empty.
static inline View view_block(View view, int64_t row, int64_t col, int64_t rows, int64_t cols)
{
    View block = view;
    block.rows = clamp64(view.rows - row, 0, rows);
    block.cols = clamp64(view.cols - col, 0, cols);
    if (block.rows > 0 && block.cols > 0)
        block.data = view_at(view, row, col);
    return block;
}

// The column stride of an allocated matrix: aligned, and clear of cache-set conflicts.
int64_t view_padded_rows(ElementType type, int64_t rows);
// Column-major with that stride.
View view_padded(void *data, ElementType type, int64_t rows, int64_t cols);
bool view_allocate(View *view, Buffer *buffer, ElementType type, int64_t rows, int64_t cols);

// Copies the stored values; `conjugate` is left to whoever multiplies.
void view_copy(View to, View from);
void view_copy_parallel(View to, View from, int threads);
// view = factor * view, for a column-major view. A factor of 0 does not read it.
void view_scale(View view, Scalar factor, int threads);
// The same on the calling thread, which may be in a team.
void view_scale_columns(View view, Scalar factor);
// to = keep * to + weight * from, over `to`. Both are column-major; keep = 0 does not read `to`.
void view_accumulate(View to, double keep, double weight, View from);

#endif
