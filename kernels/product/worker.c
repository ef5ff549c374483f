#include "kernels/product/worker.h"

#include "instrument/region.h"
#include "kernels/product/pack.h"
#include "kernels/product/triangular.h"

// The next block of A is fetched during the last slivers of the current one.
enum { PREFETCH_LEAD = 32 };

// A thread's area holds a block of A, a sliver of B and, last, its share.
int64_t worker_area_bytes(const ProductSpec *spec)
{
    return round_up(spec->blocking.largest_block_bytes +
                        product_b_slivers(spec, NULL, spec->blocking.depth).sliver_step +
                        (int64_t)sizeof(Share),
                    4096);
}

char *worker_area(const Product *product, int thread)
{
    return product->workspace + thread * worker_area_bytes(&product->spec);
}

Share *worker_share(const Product *product, int thread)
{
    return (Share *)worker_area(product, thread + 1) - 1;
}

static void hold_block(const Pass *pass, Worker *worker, int64_t block)
{
    const Work *work = &pass->work;
    const ProductSpec *spec = &pass->product->spec;
    const Element *element = &ELEMENTS[spec->type];
    int64_t height = pass->tiling.block_rows;
    Panel rows = panel_rows(work->a, block * height, height);
    Slivers a = rows.slivers;
    if (!a.data) {
        Expansion expansion = {work->alpha, work->b.view.conjugate};
        double begin = clock_now();
        a = product_a_slivers(spec, worker->block, rows.view.cols);
        pack(a, rows.view, element->reals == 2 ? &expansion : NULL);
        worker->pack_seconds[OF_A] += clock_now() - begin;
    }
    worker->held_block = block;
    worker->tiles = ceil_div(rows.view.rows, spec->blocking.tile_rows);
    worker->strip.rows = rows.view.rows * element->reals;
    worker->first_sliver = prefetch_plan(&work->b, 0, spec->blocking.tile_cols, worker->tiles);
    worker->strip.a = a.data;
    worker->strip.a_tile_step = a.sliver_step;
}

static const char *hold_sliver(const Pass *pass, Worker *worker, int64_t sliver)
{
    const ProductSpec *spec = &pass->product->spec;
    const Panel *b = &pass->work.b;
    int64_t width = spec->blocking.tile_cols;
    if (b->slivers.data)
        return b->slivers.data + sliver * b->slivers.sliver_step;
    if (pass->tiling.b_in_place)
        return view_at(b->view, sliver * width, 0);
    double begin = clock_now();
    pack(product_b_slivers(spec, worker->sliver, b->view.cols),
         view_block(b->view, sliver * width, 0, width, b->view.cols), NULL);
    worker->pack_seconds[OF_B] += clock_now() - begin;
    return worker->sliver;
}

static void prefetch_next_sliver(const Pass *pass, Worker *worker, int64_t sliver)
{
    const Blocking *blocking = &pass->product->spec.blocking;
    const Panel *b = &pass->work.b;
    bool wraps = sliver + 1 == pass->slivers, last_block = worker->held_block + 1 == pass->blocks;
    if (b->slivers.data && pass->tiling.fetches_slivers) {
        worker->ahead[OF_B] = worker->first_sliver;
        worker->ahead[OF_B].data += wraps ? 0 : (sliver + 1) * b->slivers.sliver_step;
    } else if (!b->slivers.data && (!pass->tiling.b_in_place || pass->tiling.fetches_slivers)) {
        worker->ahead[OF_B] = prefetch_plan(wraps && last_block ? &pass->next_b : b,
                                            wraps ? 0 : (sliver + 1) * blocking->tile_cols,
                                            blocking->tile_cols, worker->tiles);
    }
}

// After a share's last block comes its first one in the next pass.
static void prefetch_next_block(const Pass *pass, Worker *worker, const Share *share,
                                int64_t slivers)
{
    int64_t next = worker->held_block + 1, rows = pass->tiling.block_rows;
    bool last = next * pass->slivers >= share->end;
    worker->ahead[OF_A] = prefetch_plan(last ? &pass->next_a : &pass->work.a,
                                        (last ? share->first / pass->slivers : next) * rows, rows,
                                        slivers * worker->tiles);
}

static void multiply_along_block(const Pass *pass, Worker *worker, const Share *share, Range live,
                                 int64_t sliver, int64_t end)
{
    const Product *product = pass->product;
    View c = pass->work.c;
    int64_t width = product->spec.blocking.tile_cols,
            lead = min64(PREFETCH_LEAD, range_length(live));
    int64_t column_step = c.col_stride * ELEMENTS[c.type].size;
    Strip *strip = &worker->strip;
    strip->c = view_at(c, worker->held_block * pass->tiling.block_rows, sliver * width);
    for (; sliver < end; sliver++, strip->c += width * column_step) {
        if (sliver == live.end - lead)
            prefetch_next_block(pass, worker, share, lead);
        prefetch_next_sliver(pass, worker, sliver);
        // Each column of C is on a page of its own, whose address is best looked up early.
        for (int64_t col = width; col < 2 * width; col++)
            __builtin_prefetch(strip->c + col * column_step, 0, 2);
        strip->b = hold_sliver(pass, worker, sliver);
        strip->cols = min64(width, c.cols - sliver * width);
        if (pass->work.structure) {
            worker->unreported_flops +=
                triangular_strip(pass, strip, worker->held_block, sliver, worker->ahead);
        } else {
            microkernel_run(&product->spec.kernel, strip, worker->ahead);
            worker->unreported_flops += strip_flops(strip);
        }
        if (worker->polls)
            poll_if_due(product->poll, &worker->unreported_flops, pass->shares);
    }
}

void worker_multiply_strips(const Pass *pass, Worker *worker, const Share *share, Strips claim)
{
    for (int64_t block = claim.first / pass->slivers; block * pass->slivers < claim.end; block++) {
        int64_t start = block * pass->slivers;
        Range live = triangular_slivers(pass, block);
        int64_t first = max64(claim.first - start, live.first),
                end = min64(claim.end - start, live.end);
        if (first >= end)
            continue;
        if (block != worker->held_block)
            hold_block(pass, worker, block);
        multiply_along_block(pass, worker, share, live, first, end);
    }
}

Worker worker_of(const Pass *pass, int thread)
{
    const Product *product = pass->product;
    const Work *work = &pass->work;
    int64_t reals = ELEMENTS[product->spec.type].reals;
    bool in_place = pass->tiling.b_in_place;
    char *block = worker_area(product, thread);
    return (Worker){.polls = thread == 0,
                    .block = block,
                    .sliver = block + product->spec.blocking.largest_block_bytes,
                    .held_block = -1,
                    .strip = {.depth = work->a.view.cols * reals,
                              .alpha = kernel_alpha(work->alpha, work->c.type),
                              .beta = work->beta,
                              .b_k_stride = in_place ? work->b.view.col_stride
                                                     : product->spec.blocking.tile_cols,
                              .b_row_stride = in_place ? work->b.view.row_stride * reals : 1,
                              .c_stride = work->c.col_stride * reals}};
}

void worker_count_packing(Pass *pass, const Worker *worker, int threads)
{
    for (int operand = OF_A; operand <= OF_B; operand++)
        pass->pack_nanoseconds[operand] += (int64_t)(1e9 * worker->pack_seconds[operand] / threads);
}
