// An operand of the local product, as it is stored or in micro-kernel layout.
//
// A and B^T are both `extent` x `depth`, so one layout serves both: slivers of `width` rows, each
// holding its columns one after another, with the last one padded by zeros.
#ifndef KERNELS_MATRIX_PANEL_H
#define KERNELS_MATRIX_PANEL_H

#include "kernels/matrix/view.h"

typedef struct {
    char *data;
    int64_t width;       // rows in a sliver
    int64_t column_step; // bytes
    int64_t sliver_step; // bytes
} Slivers;

// A, or B transposed, so that k runs along the columns of both.
typedef struct {
    View view;       // shape, type and conjugation; the values too, unless they are packed
    Slivers slivers; // data is NULL unless they are
} Panel;

Slivers slivers_make(char *data, int64_t width, int64_t depth, int64_t element_bytes);

// The slivers from `row`, a multiple of the width, and `col` on.
static inline Slivers slivers_from(Slivers slivers, int64_t row, int64_t col)
{
    slivers.data += row / slivers.width * slivers.sliver_step + col * slivers.column_step;
    return slivers;
}

Panel panel_of(View view);
Panel panel_columns(Panel panel, int64_t first, int64_t count);
// `first` starts a sliver.
Panel panel_rows(Panel panel, int64_t first, int64_t count);
// Between panels of the same shape and layout.
void panel_copy(Panel to, Panel from);

#endif
