#include "kernels/product/transposed.h"

#include "kernels/product/macrokernel.h"

// A shorter product does not repay the copies of C.
enum { SHORTEST_DEPTH = 32, BLOCK_BYTES_FOR_A_THREAD = 256 << 10 };

static bool may_transpose(const ProductSpec *spec)
{
    int64_t thin = min64(spec->rows, spec->cols);
    return spec->strassen == 0 && thin > 0 && thin <= THIN_SIDE &&
           spec->longest_depth >= SHORTEST_DEPTH;
}

// Returns the spec of the product that computes one block of C^T.
static ProductSpec transposed_spec(const ProductSpec *spec)
{
    ProductSpec transposed = *spec;
    int64_t longest = BLOCK_BYTES_FOR_A_THREAD / ELEMENTS[spec->type].size /
                      min64(spec->rows, spec->cols) * spec->threads;
    transposed.rows = even_chunk(spec->cols, longest);
    transposed.cols = even_chunk(spec->rows, longest);
    transposed.b_comes_packed = false;
    return transposed;
}

int64_t transposed_workspace_bytes(const ProductSpec *spec)
{
    if (!may_transpose(spec))
        return 0;
    ProductSpec transposed = transposed_spec(spec);
    return macrokernel_workspace_bytes(&transposed) +
           view_padded_rows(spec->type, transposed.rows) * transposed.cols *
               ELEMENTS[spec->type].size;
}

static bool gains(const ProductSpec *spec, const Work *work)
{
    View a = work->a.view, b = work->b.view;
    if (!may_transpose(spec) || !spec->kernel.own_set || work->a.slivers.data ||
        work->b.slivers.data || a.cols < SHORTEST_DEPTH)
        return false;
    // Thin products want a large A in columns, and a large B along k.
    if (a.rows <= b.rows)
        return a.rows <= THIN_SIDE && b.col_stride != 1;
    bool as_inner_products = b.rows * ELEMENTS[b.type].reals <= MOST_FEW;
    bool in_place = spec->blocking.reads_in_place && b.rows <= THIN_SIDE && a.rows > THIN_SIDE;
    return a.row_stride != 1 && (as_inner_products || in_place);
}

bool transposed_run(Product *product, const Work *work, Multiply multiply)
{
    if (!gains(&product->spec, work))
        return false;
    Product transposed = {
        transposed_spec(&product->spec), product->poll, product->workspace, {0, 0}};
    View block = view_padded(transposed.workspace + macrokernel_workspace_bytes(&transposed.spec),
                             transposed.spec.type, transposed.spec.rows, transposed.spec.cols);
    for (int64_t row = 0; row < work->c.cols; row += block.rows)
        for (int64_t col = 0; col < work->c.rows; col += block.cols) {
            View c = view_block(view_transpose(work->c), row, col, block.rows, block.cols);
            View held = view_block(block, 0, 0, c.rows, c.cols);
            if (work->beta != 0)
                view_copy_parallel(held, c, transposed.spec.threads);
            multiply(&transposed, &(Work){work->alpha, panel_rows(work->b, row, c.rows),
                                          panel_rows(work->a, col, c.cols), work->beta, .c = held});
            view_copy_parallel(c, held, transposed.spec.threads);
        }
    product->pack_seconds[OF_A] += transposed.pack_seconds[OF_B];
    product->pack_seconds[OF_B] += transposed.pack_seconds[OF_A];
    return true;
}
