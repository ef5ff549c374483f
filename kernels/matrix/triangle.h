// Triangles of a matrix, and the entries of a rank's part that lie in one.
#ifndef KERNELS_MATRIX_TRIANGLE_H
#define KERNELS_MATRIX_TRIANGLE_H

#include "kernels/matrix/axis.h"
#include "kernels/matrix/view.h"

enum { UPPER = -1, WHOLE, LOWER };

// The entries with side * (row - col) >= gap, in global indices. All zeros is the whole matrix.
typedef struct {
    int64_t side, gap;
} Triangle;

static inline Triangle triangle_transposed(Triangle triangle)
{
    return (Triangle){-triangle.side, triangle.gap};
}

// Without its diagonal.
static inline Triangle triangle_strict(Triangle triangle)
{
    return (Triangle){triangle.side, triangle.gap + 1};
}

// The entries that are not in it.
static inline Triangle triangle_complement(Triangle triangle)
{
    return (Triangle){-triangle.side, 1 - triangle.gap};
}

// The same entries, when indices count from this row and column.
static inline Triangle triangle_from(Triangle triangle, int64_t row, int64_t col)
{
    return (Triangle){triangle.side, triangle.gap - triangle.side * (row - col)};
}

// Its rows in a column. The open end lies outside any matrix.
static inline Range triangle_rows(Triangle triangle, int64_t col)
{
    const int64_t far = (int64_t)1 << 60;
    return (Range){triangle.side == LOWER ? col + triangle.gap : -far,
                   triangle.side == UPPER ? col - triangle.gap + 1 : far};
}

// A triangle over the view of a part. Its functions take and give the view's own indices.
typedef struct {
    Triangle triangle;
    Part part;
} Mask;

static inline Mask mask_transposed(const Mask *mask)
{
    return (Mask){triangle_transposed(mask->triangle), part_transposed(mask->part)};
}

// For the block of the view that starts at this row and column.
Mask mask_from(const Mask *mask, int64_t row, int64_t col);
// The rows that are in the triangle in any of the columns, of which there must be some; and in all.
Range mask_rows_in_any(const Mask *mask, Range cols);
Range mask_rows_in_all(const Mask *mask, Range cols);

// As view_scale and view_accumulate, for the entries in the triangle.
void mask_scale(const Mask *mask, View view, Scalar factor, int threads);
void mask_accumulate(const Mask *mask, View to, double keep, View from);
// Each entry d on the triangle's diagonal becomes keep * re(d) + value, where keep is 0 or 1.
void mask_set_diagonal(const Mask *mask, View view, bool keep, double value);

#endif
