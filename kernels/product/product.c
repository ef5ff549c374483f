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
} SlicedGemm;

// Our threads, not BLIS's, so that any flavour of it will do and MPI moves between slices.
static void gemm_slices(void *context, int thread, int threads)
{
    const SlicedGemm *job = context;
    bool by_columns = job->c.cols >= job->c.rows;
    int64_t extent = by_columns ? job->c.cols : job->c.rows, depth = job->a.cols;
    int64_t first = split_start(extent, threads, thread);
    int64_t end = split_start(extent, threads, thread + 1);
    for (int64_t slice = even_chunk(end - first, SLICE_EXTENT); first < end; first += slice) {
        int64_t row = by_columns ? 0 : first, col = by_columns ? first : 0;
        int64_t count = min64(slice, end - first);
        View c = view_block(job->c, row, col, by_columns ? job->c.rows : count,
                            by_columns ? count : job->c.cols);
        blis_gemm(job->alpha, view_block(job->a, row, 0, c.rows, depth),
                  view_block(job->b, 0, col, depth, c.cols), job->beta, c, 1);
        if (thread == 0 && job->poll.function)
            job->poll.function(job->poll.context,
                               element_flops(c.type, c.rows, c.cols, depth) * threads);
    }
}

static void multiply_classically(Product *product, const Work *work)
{
    View c = work->c;
    int64_t done = inner_run(product, work) ? c.rows : thin_run(product, work);
    if (done < c.rows)
        macrokernel_run(product, &(Work){work->alpha, panel_rows(work->a, done, c.rows), work->b,
                                         work->beta, view_block(c, done, 0, c.rows, c.cols)});
}

void product_run(Product *product, Scalar alpha, Panel a, Panel b, Scalar beta, View c)
{
    const ProductSpec *spec = &product->spec;
    if (c.rows == 0 || c.cols == 0)
        return;
    if (a.view.cols == 0 || alpha == 0) {
        view_scale(c, beta, spec->threads);
        return;
    }
    if (!spec->packed) {
        SlicedGemm job = {alpha, beta, a.view, view_transpose(b.view), c, product->poll};
        team_run("gemm", spec->threads, gemm_slices, &job);
        return;
    }
    // The real micro-kernel can apply a real beta only.
    if (cimag(beta) != 0) {
        view_scale(c, beta, spec->threads);
        beta = 1;
    }
    if (spec->strassen > 0) {
        strassen_run(product, alpha, a.view, b.view, creal(beta), c);
        return;
    }
    Work work = {alpha, a, b, creal(beta), c};
    if (!transposed_run(product, &work, multiply_classically))
        multiply_classically(product, &work);
}
