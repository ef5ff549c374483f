#include "kernels/matrix/view.h"

#include <string.h>

#include "kernels/matrix/integers.h"
#include "kernels/matrix/team.h"
#include "kernels/matrix/transpose.h"

View view_dense(void *data, ElementType type, int64_t rows, int64_t cols)
{
    return (View){data, rows, cols, 1, max64(rows, 1), type, false};
}

View view_transpose(View view)
{
    return (View){view.data,       view.cols, view.rows,     view.col_stride,
                  view.row_stride, view.type, view.conjugate};
}

View view_adjoint(View view)
{
    view.conjugate ^= ELEMENTS[view.type].reals == 2;
    return view_transpose(view);
}

int64_t view_padded_rows(ElementType type, int64_t rows)
{
    int64_t per_line = CACHE_LINE / ELEMENTS[type].size, lines = ceil_div(rows, per_line);
    if (lines < 16)
        return max64(rows, 1);
    // An odd number of lines walks through every cache set.
    return (lines | 1) * per_line;
}

View view_padded(void *data, ElementType type, int64_t rows, int64_t cols)
{
    return (View){data, rows, cols, 1, view_padded_rows(type, rows), type, false};
}

bool view_allocate(View *view, Buffer *buffer, ElementType type, int64_t rows, int64_t cols)
{
    int64_t stride = view_padded_rows(type, rows);
    bool allocated = buffer_allocate(buffer, rows > 0 ? stride * cols * ELEMENTS[type].size : 0);
    *view = (View){buffer->data, rows, cols, 1, stride, type, false};
    return allocated;
}

void view_copy(View to, View from)
{
    int64_t size = ELEMENTS[to.type].size;
    if (to.rows == 0 || to.cols == 0)
        return;
    if (to.row_stride != 1) {
        to = view_transpose(to);
        from = view_transpose(from);
    }
    if (from.row_stride != 1) {
        transpose_copy(to.data, to.col_stride, from.data, from.row_stride, to.rows, to.cols, size);
        return;
    }
    for (int64_t col = 0; col < to.cols; col++)
        memcpy(view_at(to, 0, col), view_at(from, 0, col), (size_t)(to.rows * size));
}

static View share_of(View view, int thread, int threads)
{
    bool by_columns = view.cols >= 4 * (int64_t)threads;
    int64_t extent = by_columns ? view.cols : view.rows;
    int64_t first = split_start(extent, threads, thread);
    int64_t count = split_start(extent, threads, thread + 1) - first;
    return by_columns ? view_block(view, 0, first, view.rows, count)
                      : view_block(view, first, 0, count, view.cols);
}

static void copy_share(void *context, int thread, int threads)
{
    const View *views = context;
    view_copy(share_of(views[0], thread, threads), share_of(views[1], thread, threads));
}

void view_copy_parallel(View to, View from, int threads)
{
    View views[2] = {to, from};
    team_run("copy", team_size_for(view_bytes(to), threads), copy_share, views);
}

void view_scale_columns(View view, Scalar factor)
{
    const Element *element = &ELEMENTS[view.type];
    double re = creal(factor), im = cimag(factor);
    for (int64_t col = 0; col < view.cols && view.rows > 0; col++) {
        char *column = view_at(view, 0, col);
        if (factor == 0) {
            memset(column, 0, (size_t)(view.rows * element->size));
        } else if (im == 0) {
            for (int64_t i = 0; i < view.rows * element->reals; i++)
                real_store(column, i, element->single, re * real_load(column, i, element->single));
        } else {
            for (int64_t i = 0; i < 2 * view.rows; i += 2) {
                double x = real_load(column, i, element->single);
                double y = real_load(column, i + 1, element->single);
                real_store(column, i, element->single, re * x - im * y);
                real_store(column, i + 1, element->single, re * y + im * x);
            }
        }
    }
}

typedef struct {
    View view;
    Scalar factor;
} Scaling;

static void scale_share(void *context, int thread, int threads)
{
    const Scaling *scaling = context;
    view_scale_columns(share_of(scaling->view, thread, threads), scaling->factor);
}

void view_scale(View view, Scalar factor, int threads)
{
    Scaling scaling = {view, factor};
    if (factor != 1)
        team_run("scale", team_size_for(view_bytes(view), threads), scale_share, &scaling);
}

// Runs are often a few vectors long, which the compiler's own loop set-up would dominate.
SPECIALISED void accumulate_run(char *to, double keep, double weight, const char *from,
                                int64_t count, bool single)
{
    int64_t lanes = VECTOR_BYTES / (single ? sizeof(float) : sizeof(double));
    for (; count >= lanes; count -= lanes, to += VECTOR_BYTES, from += VECTOR_BYTES) {
        Vector total = {0};
        if (keep != 0)
            vector_add_scaled(&total, keep, to, single);
        vector_add_scaled(&total, weight, from, single);
        *(Vector *)to = total;
    }
    // These round as the vectors do, so an entry's bits do not depend on where a run is cut.
    for (int64_t i = 0; i < count; i++) {
        double kept = keep == 0 ? 0 : keep * real_load(to, i, single);
        real_store(to, i, single,
                   0 + (single ? (float)kept : kept) + weight * real_load(from, i, single));
    }
}

SIMD_CLONES static void accumulate_columns(const View *to, double keep, double weight,
                                           const View *from)
{
    const Element *element = &ELEMENTS[to->type];
    int64_t count = to->rows * element->reals;
    int64_t to_step = to->col_stride * element->size, from_step = from->col_stride * element->size;
    char *target = to->data;
    const char *source = from->data;
    for (int64_t col = 0; col < to->cols; col++, target += to_step, source += from_step) {
        if (element->single)
            accumulate_run(target, keep, weight, source, count, true);
        else
            accumulate_run(target, keep, weight, source, count, false);
    }
}

void view_accumulate(View to, double keep, double weight, View from)
{
    accumulate_columns(&to, keep, weight, &from);
}
