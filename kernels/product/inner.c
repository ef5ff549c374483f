#include "kernels/product/inner.h"

#include "kernels/matrix/team.h"
#include "kernels/product/worker.h"

// Each inner product ends with a sum across a vector, which a short one does not repay.
enum { SHORTEST_DEPTH = 256, ROWS_WORTH_A_THREAD = 24, ROWS_AT_A_TIME = 192 };

typedef struct {
    const Product *product;
    const Work *work;
    View few, many, c; // c has a row for each of `few`
} Inner;

static void multiply_share(void *context, int thread, int threads)
{
    const Inner *job = context;
    const ProductSpec *spec = &job->product->spec;
    const OwnKernels *kernels = spec->kernel.own_set;
    Poll poll = job->product->poll;
    int64_t size = ELEMENTS[spec->type].size, k = job->few.cols;
    int64_t first = split_start(job->many.rows, threads, thread);
    int64_t end = split_start(job->many.rows, threads, thread + 1);
    // Two lanes at the least share a run's additions.
    int64_t run = even_chunk(
        k, min64(2 * LONGEST_RUN, spec->blocking.block_bytes / job->few.rows / size - CACHE_LINE));
    View held = {worker_area(job->product, thread),
                 job->few.rows,
                 0,
                 round_up(run, CACHE_LINE / size),
                 1,
                 spec->type,
                 false};
    double unreported = 0;
    for (int64_t done = 0; done < k; done += run) {
        held.cols = min64(run, k - done);
        view_copy(held, view_block(job->few, 0, done, held.rows, held.cols));
        for (int64_t row = first; row < end; row += ROWS_AT_A_TIME) {
            Dots dots = {.few_rows = held.rows,
                         .many_rows = min64(ROWS_AT_A_TIME, end - row),
                         .depth = held.cols,
                         .alpha = creal(job->work->alpha),
                         .beta = done == 0 ? job->work->beta : 1,
                         .few = held.data,
                         .many = view_at(job->many, row, done),
                         .c = view_at(job->c, 0, row),
                         .few_step = held.row_stride * size,
                         .many_step = job->many.row_stride * size,
                         .c_few_step = job->c.row_stride * size,
                         .c_many_step = job->c.col_stride * size};
            (ELEMENTS[spec->type].single ? kernels->dots_in_single
                                         : kernels->dots_in_double)(&dots);
            unreported += element_flops(spec->type, held.rows, dots.many_rows, held.cols);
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
    if (!spec->kernel.own_set || ELEMENTS[spec->type].reals == 2 || work->a.slivers.data ||
        work->b.slivers.data || job.few.rows > MOST_FEW || job.many.col_stride != 1 ||
        job.few.cols < SHORTEST_DEPTH || job.many.rows < ROWS_WORTH_A_THREAD * (spec->threads - 1L))
        return false;
    team_run("gemm", team_size_for(view_bytes(job.many), spec->threads), multiply_share, &job);
    return true;
}
