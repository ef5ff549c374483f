#include "kernels/product/product.h"

#include "kernels/matrix/integers.h"
#include "kernels/matrix/team.h"
#include "kernels/micro/blis_library.h"
#include "kernels/product/inner.h"
#include "kernels/product/macrokernel.h"
#include "kernels/product/thin.h"
#include "kernels/product/transposed.h"
#include "kernels/strassen/strassen.h"

// BLIS packs both operands again for each slice, so a slice must be large.
enum { SLICE_EXTENT = 768 };

int64_t product_workspace_bytes(const ProductSpec *spec)
{
    return spec->packed ? max64(macrokernel_workspace_bytes(spec) + strassen_workspace_bytes(spec),
                                transposed_workspace_bytes(spec))
                        : 0;
}

void product_arrange(Product *product, const ProductSpec *spec, Arena *arena)
{
    *product =
        (Product){.spec = *spec, .workspace = arena_take(arena, product_workspace_bytes(spec))};
}

typedef struct {
    Scalar alpha, beta;
    View a, b, c;
    Poll poll;
    const Mask *mask; // of C, or NULL
} SlicedGemm;

static void gemm_block(const SlicedGemm *job, Range rows, Range cols)
{
    View c = view_block(job->c, rows.first, cols.first, range_length(rows), range_length(cols));
    if (c.rows > 0)
        blis_gemm(job->alpha, view_block(job->a, rows.first, 0, c.rows, job->a.cols),
                  view_block(job->b, 0, cols.first, job->a.cols, c.cols), job->beta, c, 1);
}

// Multiplies the rows that are in the mask for all columns, then recurses on each half of those.
static void gemm_in_mask(const SlicedGemm *job, Range rows, Range cols)
{
    Range full = job->mask ? range_common(mask_rows_in_all(job->mask, cols), rows) : rows;
    gemm_block(job, full, cols);
    Range rest =
        full.first > rows.first ? (Range){rows.first, full.first} : (Range){full.end, rows.end};
    for (int half = 0; half < 2 && range_length(cols) > 1 && range_length(rest) > 0; half++) {
        Range share = range_share(range_length(cols), 1, 2, half);
        gemm_in_mask(job, rest, (Range){cols.first + share.first, cols.first + share.end});
    }
}

// Each thread calls BLIS single-threaded, so any build of it will do and MPI moves between slices.
static void gemm_slices(void *context, int thread, int threads)
{
    const SlicedGemm *job = context;
    bool by_columns = job->c.cols >= job->c.rows;
    int64_t extent = by_columns ? job->c.cols : job->c.rows, depth = job->a.cols;
    int64_t first = split_start(extent, threads, thread);
    int64_t end = split_start(extent, threads, thread + 1);
    for (int64_t slice = even_chunk(end - first, SLICE_EXTENT); first < end; first += slice) {
        Range cut = {first, min64(first + slice, end)};
        Range rows = by_columns ? (Range){0, job->c.rows} : cut;
        Range cols = by_columns ? cut : (Range){0, job->c.cols};
        gemm_in_mask(job, rows, cols);
        if (thread == 0 && job->poll.function)
            job->poll.function(job->poll.context, element_flops(job->c.type, range_length(rows),
                                                                range_length(cols), depth) *
                                                      threads);
    }
}

static void multiply_classically(Product *product, const Work *work)
{
    View c = work->c;
    int64_t done = inner_run(product, work) ? c.rows : thin_run(product, work);
    if (done == 0)
        macrokernel_run(product, work);
    else if (done < c.rows)
        macrokernel_run(product, &(Work){work->alpha, panel_rows(work->a, done, c.rows), work->b,
                                         work->beta, .c = view_block(c, done, 0, c.rows, c.cols)});
}

static void scale(const Product *product, View c, Scalar beta, const Mask *mask)
{
    if (mask)
        mask_scale(mask, c, beta, product->spec.threads);
    else
        view_scale(c, beta, product->spec.threads);
}

void product_run(Product *product, Scalar alpha, Panel a, Panel b, Scalar beta, View c,
                 const Structure *structure)
{
    const ProductSpec *spec = &product->spec;
    const Mask *mask = structure && structure->of == OF_C ? &structure->mask : NULL;
    if (c.rows == 0 || c.cols == 0)
        return;
    if (a.view.cols == 0 || alpha == 0) {
        scale(product, c, beta, mask);
        return;
    }
    if (!spec->packed) {
        SlicedGemm job = {alpha, beta, a.view, view_transpose(b.view), c, product->poll, mask};
        team_run("gemm", spec->threads, gemm_slices, &job);
        return;
    }
    // The real micro-kernel can apply a real beta only.
    if (cimag(beta) != 0) {
        scale(product, c, beta, mask);
        beta = 1;
    }
    if (spec->strassen > 0) {
        strassen_run(product, alpha, a.view, b.view, creal(beta), c);
        return;
    }
    Work work = {alpha, a, b, creal(beta), c, structure, 0};
    if (mask)
        macrokernel_run(product, &work);
    else if (!transposed_run(product, &work, multiply_classically))
        multiply_classically(product, &work);
}
