#include "kernels/product/thin.h"

#include "kernels/matrix/team.h"

typedef struct {
    int64_t depth, row_bytes;
    bool fetches_next;
} Blocks;

// The hardware follows eight columns of A at once, and a block of rows keeps C in cache. An A
// that meets several strips waits in cache instead, while the next block of it is fetched.
static const Blocks FOR_ONE_STRIP = {8, 32 << 10, false}, FOR_STRIPS = {48, 1 << 10, true};

typedef struct {
    const Product *product;
    const Work *work;
    int64_t tile_rows, tiles;
    Blocks blocks;
} Thin;

static void multiply_block(const Thin *job, int64_t row, int64_t rows, int64_t k, int64_t depth)
{
    const OwnKernels *kernel = job->product->spec.kernel.own_set;
    const Work *work = job->work;
    View a = work->a.view, b = work->b.view, c = work->c;
    Slivers packed = work->b.slivers;
    Strip strip = {.rows = rows,
                   .depth = depth,
                   .alpha = creal(work->alpha),
                   .beta = k == 0 ? work->beta : 1,
                   .a = view_at(a, row, k),
                   .a_tile_step = kernel->row_bytes,
                   .a_k_stride = a.col_stride,
                   .b_k_stride = packed.data ? packed.width : b.col_stride,
                   .b_row_stride = packed.data ? 1 : b.row_stride,
                   .c_stride = c.col_stride};
    Prefetch ahead[PREFETCHES] = {{0}};
    if (job->blocks.fetches_next) {
        Factor next = factor_columns(work->a, k + depth, depth);
        ahead[OF_A] =
            prefetch_plan(&next, row, rows, rows / job->tile_rows * ceil_div(c.cols, kernel->cols));
    }
    int64_t width = packed.data ? packed.width : even_chunk(c.cols, kernel->cols);
    for (int64_t col = 0; col < c.cols; col += width) {
        strip.cols = min64(width, c.cols - col);
        strip.b = packed.data ? slivers_from(packed, col, k).data : view_at(b, col, k);
        strip.c = view_at(c, row, col);
        (ELEMENTS[c.type].single ? kernel->in_single : kernel->in_double)(&strip, ahead);
    }
}

static void multiply_share(void *context, int thread, int threads)
{
    const Thin *job = context;
    View c = job->work->c;
    Poll poll = job->product->poll;
    int64_t tile = job->tile_rows, k = job->work->a.view.cols, depth = job->blocks.depth;
    int64_t first = split_start(job->tiles, threads, thread) * tile;
    int64_t end = split_start(job->tiles, threads, thread + 1) * tile;
    int64_t block =
        round_up(even_chunk(end - first, job->blocks.row_bytes / ELEMENTS[c.type].size), tile);
    double unreported = 0;
    for (int64_t row = first; row < end; row += block)
        for (int64_t done = 0; done < k; done += depth) {
            int64_t rows = min64(block, end - row);
            multiply_block(job, row, rows, done, min64(depth, k - done));
            unreported += element_flops(c.type, rows, c.cols, min64(depth, k - done));
            if (thread == 0 && poll.function && unreported >= FLOPS_BETWEEN_POLLS) {
                poll.function(poll.context, unreported * threads);
                unreported = 0;
            }
        }
}

int64_t thin_run(const Product *product, const Work *work)
{
    enum { FEWEST_TILES = 32 };
    const ProductSpec *spec = &product->spec;
    if (!spec->kernel.own_set)
        return 0;
    int64_t tile_rows = spec->kernel.own_set->row_bytes / ELEMENTS[spec->type].size;
    Thin job = {product, work, tile_rows, work->c.rows / tile_rows,
                work->c.cols > spec->kernel.own_set->cols ? FOR_STRIPS : FOR_ONE_STRIP};
    if (ELEMENTS[spec->type].reals == 2 || work->c.cols > THIN_SIDE || work->a.slivers.data ||
        (work->b.slivers.data && !spec->kernel.own) || work->a.view.row_stride != 1 ||
        job.tiles < FEWEST_TILES * (int64_t)spec->threads)
        return 0;
    team_run("gemm", team_size_for(view_bytes(work->a.view), spec->threads), multiply_share, &job);
    return job.tiles * tile_rows;
}
