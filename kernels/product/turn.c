#include "kernels/product/turn.h"

#include "kernels/product/macrokernel.h"

// A shorter product does not repay the copies of C.
enum { SHORTEST_DEPTH = 32, SLAB_BYTES_FOR_A_THREAD = 256 << 10 };

static bool may_turn(const ProductSpec *spec)
{
    int64_t thin = min64(spec->rows, spec->cols);
    return spec->strassen == 0 && thin > 0 && thin <= THIN_SIDE &&
           spec->longest_depth >= SHORTEST_DEPTH;
}

// Of one slab.
static ProductSpec turned_spec(const ProductSpec *spec)
{
    ProductSpec turned = *spec;
    int64_t longest = SLAB_BYTES_FOR_A_THREAD / ELEMENTS[spec->type].size /
                      min64(spec->rows, spec->cols) * spec->threads;
    turned.rows = even_chunk(spec->cols, longest);
    turned.cols = even_chunk(spec->rows, longest);
    turned.b_comes_packed = false;
    return turned;
}

int64_t turn_workspace_bytes(const ProductSpec *spec)
{
    if (!may_turn(spec))
        return 0;
    ProductSpec turned = turned_spec(spec);
    return macrokernel_workspace_bytes(&turned) +
           view_padded_rows(spec->type, turned.rows) * turned.cols * ELEMENTS[spec->type].size;
}

static bool gains(const ProductSpec *spec, const Work *work)
{
    View a = work->a.view, b = work->b.view;
    if (!may_turn(spec) || !spec->kernel.own_set || work->a.slivers.data || work->b.slivers.data ||
        a.cols < SHORTEST_DEPTH)
        return false;
    // Thin products want a large A in columns, and a large B along k.
    if (a.rows <= b.rows)
        return a.rows <= THIN_SIDE && b.col_stride != 1;
    bool as_inner_products = b.rows * ELEMENTS[b.type].reals <= MOST_FEW;
    bool in_place = spec->blocking.reads_in_place && b.rows <= THIN_SIDE && a.rows > THIN_SIDE;
    return a.row_stride != 1 && (as_inner_products || in_place);
}

bool turn_run(Product *product, const Work *work, Multiply multiply)
{
    if (!gains(&product->spec, work))
        return false;
    Product turned = {turned_spec(&product->spec), product->poll, product->workspace, {0, 0}};
    View slab = view_padded(turned.workspace + macrokernel_workspace_bytes(&turned.spec),
                            turned.spec.type, turned.spec.rows, turned.spec.cols);
    for (int64_t row = 0; row < work->c.cols; row += slab.rows)
        for (int64_t col = 0; col < work->c.rows; col += slab.cols) {
            View c = view_block(view_transpose(work->c), row, col, slab.rows, slab.cols);
            View held = view_block(slab, 0, 0, c.rows, c.cols);
            if (work->beta != 0)
                view_copy_parallel(held, c, turned.spec.threads);
            multiply(&turned, &(Work){work->alpha, factor_rows(work->b, row, c.rows),
                                      factor_rows(work->a, col, c.cols), work->beta, held});
            view_copy_parallel(c, held, turned.spec.threads);
        }
    product->pack_seconds[OF_A] += turned.pack_seconds[OF_B];
    product->pack_seconds[OF_B] += turned.pack_seconds[OF_A];
    return true;
}
