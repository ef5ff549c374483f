#include "kernels/product/thin.h"

#include <assert.h>

#include "kernels/matrix/team.h"
#include "kernels/product/worker.h"

typedef struct {
    int64_t depth, row_bytes;
    bool fetches_next;
} Blocks;

// STREAMED reads a few columns of A from memory at once, over a block of rows that keeps C in
// cache. FETCHED is for an A that is reused: a block stays in cache while the next is prefetched.
static const Blocks STREAMED = {8, 32 << 10, false}, FETCHED = {48, 1 << 10, true};

// A complex A counts as a real one of twice the rows, and each column of a complex B as two real
// ones. Their product is then a * re(b) and a * im(b), which are joined at the end.
typedef struct {
    const Product *product;
    const Work *work;
    int64_t tile_rows, tiles;
    Blocks blocks;
} Thin;

static void multiply_block(const Thin *job, View target, int64_t row, int64_t k, int64_t depth)
{
    const OwnKernels *kernel = job->product->spec.kernel.own_set;
    const Work *work = job->work;
    const Element *element = &ELEMENTS[target.type];
    View a = work->a.view, b = work->b.view;
    Slivers packed = work->b.slivers;
    int64_t reals = element->reals, cols = work->c.cols,
            to_imaginary = packed.data ? packed.width : 1;
    double first_beta = reals == 1 ? work->beta : 0;
    Strip strip = {.rows = target.rows * reals,
                   .depth = depth,
                   .alpha = reals == 1 ? creal(work->alpha) : 1,
                   .beta = k == 0 ? first_beta : 1,
                   .a = view_at(a, row, k),
                   .a_tile_step = kernel->row_bytes,
                   .a_k_stride = a.col_stride * reals,
                   .b_k_stride = (packed.data ? packed.width : b.col_stride) * reals,
                   .b_row_stride = packed.data ? 1 : b.row_stride * reals,
                   .c_stride = target.col_stride * reals};
    // The two parts of a single column share a strip.
    if (cols == 1) {
        strip.b_row_stride = to_imaginary;
        cols = target.cols;
    }
    int64_t parts = target.cols / cols,
            width = packed.data ? packed.width : even_chunk(cols, kernel->cols);
    Prefetch ahead[PREFETCHES] = {{0}};
    if (job->blocks.fetches_next) {
        Panel next = panel_columns(work->a, k + depth, depth);
        ahead[OF_A] = prefetch_plan(&next, row, target.rows,
                                    target.rows / job->tile_rows * parts * ceil_div(cols, width));
    }
    for (int64_t col = 0; col < cols; col += width)
        for (int64_t part = 0; part < parts; part++) {
            strip.cols = min64(width, cols - col);
            strip.b = (packed.data ? slivers_from(packed, col, k).data : view_at(b, col, k)) +
                      part * to_imaginary * element->size / 2;
            strip.c = view_at(target, 0, part * cols + col);
            (element->single ? kernel->in_single : kernel->in_double)(&strip, ahead);
        }
}

// c = beta * c + alpha * (by_real + i * by_imaginary), with the operands' conjugations.
SPECIALISED void join_column(const Work *work, char *restrict c, const char *restrict by_real,
                             const char *restrict by_imaginary, int64_t rows, bool single)
{
    double a_sign = work->a.view.conjugate ? -1 : 1, b_sign = work->b.view.conjugate ? -1 : 1;
    double re = creal(work->alpha), im = cimag(work->alpha), beta = work->beta;
    for (int64_t i = 0; i < 2 * rows; i += 2) {
        double x = real_load(by_real, i, single) -
                   a_sign * b_sign * real_load(by_imaginary, i + 1, single);
        double y = a_sign * real_load(by_real, i + 1, single) +
                   b_sign * real_load(by_imaginary, i, single);
        double sums[] = {im == 0 ? re * x : re * x - im * y, im == 0 ? re * y : re * y + im * x};
        for (int part = 0; part < 2; part++)
            real_store(c, i + part, single,
                       sums[part] + (beta == 0 ? 0 : beta * real_load(c, i + part, single)));
    }
}

SIMD_CLONES static void join_parts(const Work *work, const View *c, const View *parts)
{
    for (int64_t col = 0; col < c->cols; col++) {
        const char *by_real = view_at(*parts, 0, col),
                   *by_imaginary = view_at(*parts, 0, c->cols + col);
        if (ELEMENTS[c->type].single)
            join_column(work, view_at(*c, 0, col), by_real, by_imaginary, c->rows, true);
        else
            join_column(work, view_at(*c, 0, col), by_real, by_imaginary, c->rows, false);
    }
}

static void multiply_share(void *context, int thread, int threads)
{
    const Thin *job = context;
    const Element *element = &ELEMENTS[job->work->c.type];
    int64_t tile = job->tile_rows, k = job->work->a.view.cols, depth = job->blocks.depth;
    int64_t first = split_start(job->tiles, threads, thread) * tile;
    int64_t end = split_start(job->tiles, threads, thread + 1) * tile;
    int64_t block = round_up(even_chunk(end - first, job->blocks.row_bytes / element->size), tile);
    double unreported = 0;
    for (int64_t row = first; row < end; row += block) {
        View c = view_block(job->work->c, row, 0, min64(block, end - row), job->work->c.cols);
        View parts = view_dense(worker_area(job->product, thread), c.type, c.rows, 2 * c.cols);
        assert(element->reals == 1 || view_bytes(parts) <= job->product->spec.blocking.block_bytes);
        for (int64_t done = 0; done < k; done += depth) {
            multiply_block(job, element->reals == 1 ? c : parts, row, done, min64(depth, k - done));
            unreported += element_flops(c.type, c.rows, c.cols, min64(depth, k - done));
            if (thread == 0)
                poll_if_due(job->product->poll, &unreported, threads);
        }
        if (element->reals == 2)
            join_parts(job->work, &c, &parts);
    }
}

static Blocks blocks_for(const OwnKernels *kernel, const Work *work)
{
    bool real = ELEMENTS[work->c.type].reals == 1;
    bool one_strip = work->c.cols <= (real ? kernel->cols : 1);
    return one_strip || (real && work->a.view.cols <= STREAMED.depth) ? STREAMED : FETCHED;
}

// The limit falls with k: at a short k, packing A costs less than this method's updates of C.
static int64_t most_columns(const OwnKernels *kernel, View a)
{
    enum { MOST = 40 };
    return min64(MOST, ELEMENTS[a.type].reals == 1 ? max64(2 * a.cols, kernel->cols) : a.cols / 4);
}

int64_t thin_run(const Product *product, const Work *work)
{
    enum { FEWEST_TILES = 32 };
    const ProductSpec *spec = &product->spec;
    const OwnKernels *kernel = spec->kernel.own_set;
    if (!kernel)
        return 0;
    int64_t tile_rows = kernel->row_bytes / ELEMENTS[spec->type].size;
    Thin job = {product, work, tile_rows, work->c.rows / tile_rows, blocks_for(kernel, work)};
    if (work->c.cols > most_columns(kernel, work->a.view) || work->a.slivers.data ||
        (work->b.slivers.data && !spec->kernel.own) || work->a.view.row_stride != 1 ||
        job.tiles < FEWEST_TILES * (int64_t)spec->threads)
        return 0;
    team_run("gemm", team_size_for(view_bytes(work->a.view), spec->threads), multiply_share, &job);
    return job.tiles * tile_rows;
}
