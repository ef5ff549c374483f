// A block of rows is solved a sliver of columns at a time: the micro-kernel subtracts the share of
// the solved columns, substitution finishes the sliver, and it joins the solved ones in packed
// form.
#include "kernels/factor/solve.h"

#include <assert.h>

#include "kernels/factor/columns.h"
#include "kernels/matrix/team.h"
#include "kernels/micro/blis_library.h"
#include "kernels/product/pack.h"
#include "kernels/product/worker.h"

enum { WIDEST_SLIVER = 32, BLOCK_BYTES = 128 << 10 };

typedef struct {
    const Product *product;
    View x, triangle;
    bool forward, unit;
    Slivers packed; // the triangle's transpose
} Solve;

int64_t solve_workspace_bytes(const ProductSpec *spec, int64_t depth)
{
    Slivers slivers = product_b_slivers(spec, NULL, depth);
    return ceil_div(depth, slivers.width) * slivers.sliver_step;
}

static View columns_of(View view, Range cols)
{
    return view_block(view, 0, cols.first, view.rows, range_length(cols));
}

static void subtract_solved(const Solve *job, View x, Slivers packed_x, Range solved, Range cols)
{
    const ProductSpec *spec = &job->product->spec;
    int64_t reals = ELEMENTS[x.type].reals;
    if (!spec->packed) {
        blis_gemm(-1, columns_of(x, solved),
                  view_block(job->triangle, solved.first, cols.first, range_length(solved),
                             range_length(cols)),
                  1, columns_of(x, cols), 1);
        return;
    }
    Strip strip = {.rows = x.rows * reals,
                   .cols = range_length(cols),
                   .depth = range_length(solved) * reals,
                   .alpha = -1,
                   .beta = 1,
                   .a = slivers_from(packed_x, 0, solved.first).data,
                   .b = slivers_from(job->packed, cols.first, solved.first).data,
                   .c = view_at(x, 0, cols.first),
                   .a_tile_step = packed_x.sliver_step,
                   .b_k_stride = job->packed.width,
                   .b_row_stride = 1,
                   .c_stride = x.col_stride * reals};
    microkernel_run(&spec->kernel, &strip, (Prefetch[PREFETCHES]){{0}});
}

static void substitute(const Solve *job, View x, Range cols)
{
    Scalar weights[WIDEST_SLIVER];
    for (int64_t done = 0; done < range_length(cols); done++) {
        int64_t col = job->forward ? cols.first + done : cols.end - 1 - done;
        Range solved = job->forward ? (Range){cols.first, col} : (Range){col + 1, cols.end};
        View column = columns_of(x, (Range){col, col + 1});
        for (int64_t index = 0; index < done; index++)
            weights[index] = view_entry(job->triangle, solved.first + index, col);
        column_eliminate(column, columns_of(x, solved), weights);
        if (!job->unit)
            column_divide(column, view_entry(job->triangle, col, col));
    }
}

static void solve_block(const Solve *job, View x, Slivers packed_x)
{
    int64_t width = job->packed.width, slivers = ceil_div(x.cols, width);
    Expansion expansion = {1, job->triangle.conjugate};
    for (int64_t done = 0; done < slivers; done++) {
        int64_t first = (job->forward ? done : slivers - 1 - done) * width;
        Range cols = {first, min64(x.cols, first + width)};
        if (done > 0)
            subtract_solved(job, x, packed_x,
                            job->forward ? (Range){0, cols.first} : (Range){cols.end, x.cols},
                            cols);
        substitute(job, x, cols);
        if (job->product->spec.packed && done + 1 < slivers)
            pack(slivers_from(packed_x, 0, first), columns_of(x, cols),
                 ELEMENTS[x.type].reals == 2 ? &expansion : NULL);
    }
}

static void solve_share(void *context, int thread, int threads)
{
    const Solve *job = context;
    const ProductSpec *spec = &job->product->spec;
    Slivers packed_x = product_a_slivers(
        spec, spec->packed ? worker_area(job->product, thread) : NULL, job->x.cols);
    int64_t height = max64(1, BLOCK_BYTES / packed_x.sliver_step) * packed_x.width;
    Range rows = range_share(job->x.rows, packed_x.width, threads, thread);
    for (int64_t row = rows.first; row < rows.end; row += height)
        solve_block(job, view_block(job->x, row, 0, min64(height, rows.end - row), job->x.cols),
                    packed_x);
}

void solve_from_right(const Product *product, View x, View triangle, int64_t side, bool unit,
                      char *workspace)
{
    const ProductSpec *spec = &product->spec;
    Solve job = {product,       x,    triangle,
                 side == UPPER, unit, product_b_slivers(spec, workspace, x.cols)};
    assert(job.packed.width <= WIDEST_SLIVER);
    if (view_bytes(x) == 0)
        return;
    if (spec->packed)
        pack(job.packed, view_transpose(triangle), NULL);
    team_run("solve", team_size_for(view_bytes(x), spec->threads), solve_share, &job);
}
