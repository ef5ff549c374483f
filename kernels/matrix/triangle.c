#include "kernels/matrix/triangle.h"

#include "kernels/matrix/integers.h"
#include "kernels/matrix/team.h"

static Axis axis_from(Axis axis, int64_t local)
{
    return axis_window(axis, (Range){axis_global(axis, local), axis.offset + axis.extent});
}

Mask mask_from(const Mask *mask, int64_t row, int64_t col)
{
    return (Mask){mask->triangle,
                  {axis_from(mask->part.rows, row), axis_from(mask->part.cols, col)}};
}

static Range rows_in(const Mask *mask, int64_t col)
{
    return axis_local_range(mask->part.rows,
                            triangle_rows(mask->triangle, axis_global(mask->part.cols, col)));
}

Range mask_rows_in_any(const Mask *mask, Range cols)
{
    return rows_in(mask, mask->triangle.side == LOWER ? cols.first : cols.end - 1);
}

Range mask_rows_in_all(const Mask *mask, Range cols)
{
    return rows_in(mask, mask->triangle.side == LOWER ? cols.end - 1 : cols.first);
}

static View column_in(const Mask *mask, View view, int64_t col)
{
    Range rows = rows_in(mask, col);
    return view_block(view, rows.first, col, rows.end - rows.first, 1);
}

typedef struct {
    Mask mask;
    View view;
    Scalar factor;
} Scaling;

static void scale_columns(void *context, int thread, int threads)
{
    const Scaling *job = context;
    for (int64_t col = thread; col < job->view.cols; col += threads)
        view_scale_columns(column_in(&job->mask, job->view, col), job->factor);
}

void mask_scale(const Mask *mask, View view, Scalar factor, int threads)
{
    Scaling job = {*mask, view, factor};
    if (view.row_stride != 1)
        job = (Scaling){mask_transposed(mask), view_transpose(view), factor};
    if (factor != 1)
        team_run("scale", team_size_for(view_bytes(view), threads), scale_columns, &job);
}

void mask_accumulate(const Mask *mask, View to, double keep, View from)
{
    for (int64_t col = 0; col < to.cols; col++) {
        Range rows = rows_in(mask, col);
        int64_t count = rows.end - rows.first;
        view_accumulate(view_block(to, rows.first, col, count, 1), keep, 1,
                        view_block(from, rows.first, col, count, 1));
    }
}

void mask_set_diagonal(const Mask *mask, View view, bool keep, double value)
{
    for (int64_t col = 0; col < view.cols; col++) {
        int64_t row = axis_global(mask->part.cols, col) + mask->triangle.side * mask->triangle.gap;
        if (axis_owner(mask->part.rows, row) != mask->part.rows.me)
            continue;
        char *entry = view_at(view, axis_count_below(mask->part.rows, row), col);
        element_store(view.type, entry,
                      keep ? creal(element_load(view.type, entry)) + value : value);
    }
}
