#include "kernels/product/inner.h"

#include "kernels/matrix/team.h"
#include "kernels/product/pack.h"
#include "kernels/product/worker.h"

// Each inner product ends with a sum across a vector, which a short one does not repay.
enum { SHORTEST_DEPTH = 256, ROWS_WORTH_A_THREAD = 24, ROWS_AT_A_TIME = 192 };

typedef struct {
    const Product *product;
    const Work *work;
} Inner;

// Copies a range of k of A's few rows so that each is contiguous. A complex row becomes two real
// ones, whose inner products with a complex row, read as reals, are the parts of an entry of C.
static View hold_few(const Work *work, char *area, int64_t first, int64_t depth)
{
    const Element *element = &ELEMENTS[work->a.view.type];
    ElementType real = element_type(element->single, false);
    View run = view_block(work->a.view, 0, first, work->a.view.rows, depth);
    View held =
        view_transpose(view_dense(area, real, depth * element->reals, run.rows * element->reals));
    held.row_stride = round_up(held.cols, CACHE_LINE / ELEMENTS[real].size);
    if (element->reals == 2) {
        char *expanded = view_at(held, held.rows, 0);
        pack(slivers_make(expanded, run.rows, depth, 2 * element->size), run,
             &(Expansion){work->alpha, work->b.view.conjugate});
        run = view_dense(expanded, real, held.rows, held.cols);
    }
    view_copy(held, run);
    return held;
}

static void multiply_rows(const OwnKernels *kernels, const Work *work, View held, int64_t k,
                          int64_t first, int64_t rows)
{
    const Element *element = &ELEMENTS[work->c.type];
    int64_t real_size = ELEMENTS[held.type].size;
    Dots dots = {.few_rows = held.rows,
                 .many_rows = rows,
                 .depth = held.cols,
                 .alpha = kernel_alpha(work->alpha, work->c.type),
                 .beta = k == 0 ? work->beta : 1,
                 .few = held.data,
                 .many = view_at(work->b.view, first, k),
                 .c = view_at(work->c, 0, first),
                 .few_step = held.row_stride * real_size,
                 .many_step = work->b.view.row_stride * element->size,
                 .c_step = work->c.col_stride * element->size};
    (element->single ? kernels->dots_in_single : kernels->dots_in_double)(&dots);
}

static void multiply_share(void *context, int thread, int threads)
{
    const Inner *job = context;
    const Work *work = job->work;
    const ProductSpec *spec = &job->product->spec;
    const Element *element = &ELEMENTS[spec->type];
    int64_t k = work->a.view.cols, few = work->a.view.rows;
    // A complex row is held twice over, and expanded beside that.
    int64_t copies = element->reals == 1 ? 1 : 4;
    int64_t room = spec->blocking.block_bytes / (copies * few * element->size) - CACHE_LINE;
    int64_t first = split_start(work->b.view.rows, threads, thread);
    int64_t end = split_start(work->b.view.rows, threads, thread + 1);
    // A run is summed in at least two vector lanes, so neither adds more than LONGEST_RUN terms.
    int64_t run = even_chunk(k, min64(2 * LONGEST_RUN, room));
    double unreported = 0;
    for (int64_t done = 0; done < k; done += run) {
        int64_t depth = min64(run, k - done);
        View held = hold_few(work, worker_area(job->product, thread), done, depth);
        for (int64_t row = first; row < end; row += ROWS_AT_A_TIME) {
            int64_t rows = min64(ROWS_AT_A_TIME, end - row);
            multiply_rows(spec->kernel.own_set, work, held, done, row, rows);
            unreported += element_flops(spec->type, few, rows, depth);
            if (thread == 0)
                poll_if_due(job->product->poll, &unreported, threads);
        }
    }
}

bool inner_run(const Product *product, const Work *work)
{
    const ProductSpec *spec = &product->spec;
    View few = work->a.view, many = work->b.view;
    if (!spec->kernel.own_set || work->a.slivers.data || work->b.slivers.data ||
        few.rows * ELEMENTS[spec->type].reals > MOST_FEW || many.col_stride != 1 ||
        few.cols < SHORTEST_DEPTH || many.rows < ROWS_WORTH_A_THREAD * (spec->threads - 1L))
        return false;
    team_run("gemm", team_size_for(view_bytes(many), spec->threads), multiply_share,
             &(Inner){product, work});
    return true;
}
