#include "kernels/product/inner.h"

#include "kernels/matrix/team.h"
#include "kernels/product/pack.h"
#include "kernels/product/worker.h"

// Each inner product ends with a sum across a vector, which a short one does not repay.
enum { SHORTEST_DEPTH = 256, ROWS_WORTH_A_THREAD = 24, ROWS_AT_A_TIME = 192 };

typedef struct {
    const Product *product;
    const Work *work;
    View few, many, c; // c has a row for each of `few`
} Inner;

// Puts a run of the few rows where they lie along k. A complex row becomes the two real ones whose
// inner products with a complex row, read as reals, are the parts of an entry of C.
static View hold_few(const Inner *job, char *area, int64_t first, int64_t depth)
{
    const Element *element = &ELEMENTS[job->few.type];
    ElementType real = element_type(element->single, false);
    View run = view_block(job->few, 0, first, job->few.rows, depth);
    View held =
        view_transpose(view_dense(area, real, depth * element->reals, run.rows * element->reals));
    held.row_stride = round_up(held.cols, CACHE_LINE / ELEMENTS[real].size);
    if (element->reals == 2) {
        char *expanded = view_at(held, held.rows, 0);
        pack(slivers_make(expanded, run.rows, depth, 2 * element->size), run,
             &(Expansion){job->work->alpha, job->many.conjugate});
        run = view_dense(expanded, real, held.rows, held.cols);
    }
    view_copy(held, run);
    return held;
}

static void multiply_rows(const Inner *job, View held, int64_t k, int64_t first, int64_t rows)
{
    const OwnKernels *kernels = job->product->spec.kernel.own_set;
    const Element *element = &ELEMENTS[job->c.type];
    int64_t real_size = ELEMENTS[held.type].size;
    Dots dots = {.few_rows = held.rows,
                 .many_rows = rows,
                 .depth = held.cols,
                 .alpha = kernel_alpha(job->work->alpha, job->c.type),
                 .beta = k == 0 ? job->work->beta : 1,
                 .few = held.data,
                 .many = view_at(job->many, first, k),
                 .few_step = held.row_stride * real_size,
                 .many_step = job->many.row_stride * element->size,
                 .c_step = job->c.col_stride * element->size};
    for (int64_t row = 0; row < held.rows; row++)
        dots.c[row] =
            view_at(job->c, row / element->reals, first) + row % element->reals * real_size;
    (element->single ? kernels->dots_in_single : kernels->dots_in_double)(&dots);
}

static void multiply_share(void *context, int thread, int threads)
{
    const Inner *job = context;
    const ProductSpec *spec = &job->product->spec;
    const Element *element = &ELEMENTS[spec->type];
    Poll poll = job->product->poll;
    int64_t k = job->few.cols, copies = element->reals == 1 ? 1 : 4;
    int64_t first = split_start(job->many.rows, threads, thread);
    int64_t end = split_start(job->many.rows, threads, thread + 1);
    // Two lanes at the least share a run's additions.
    int64_t run = even_chunk(
        k, min64(2 * LONGEST_RUN,
                 spec->blocking.block_bytes / copies / job->few.rows / element->size - CACHE_LINE));
    double unreported = 0;
    for (int64_t done = 0; done < k; done += run) {
        int64_t depth = min64(run, k - done);
        View held = hold_few(job, worker_area(job->product, thread), done, depth);
        for (int64_t row = first; row < end; row += ROWS_AT_A_TIME) {
            int64_t rows = min64(ROWS_AT_A_TIME, end - row);
            multiply_rows(job, held, done, row, rows);
            unreported += element_flops(spec->type, job->few.rows, rows, depth);
            if (thread == 0 && poll.function && unreported >= FLOPS_BETWEEN_POLLS) {
                poll.function(poll.context, unreported * threads);
                unreported = 0;
            }
        }
    }
}

bool inner_run(const Product *product, const Work *work)
{
    const ProductSpec *spec = &product->spec;
    bool a_is_few = work->c.rows <= work->c.cols;
    Inner job = {product, work, (a_is_few ? work->a : work->b).view,
                 (a_is_few ? work->b : work->a).view, a_is_few ? work->c : view_transpose(work->c)};
    if (!spec->kernel.own_set || work->a.slivers.data || work->b.slivers.data ||
        job.few.rows * ELEMENTS[spec->type].reals > MOST_FEW || job.many.col_stride != 1 ||
        job.few.cols < SHORTEST_DEPTH || job.many.rows < ROWS_WORTH_A_THREAD * (spec->threads - 1L))
        return false;
    team_run("gemm", team_size_for(view_bytes(job.many), spec->threads), multiply_share, &job);
    return true;
}
