// Each thread has its own share of a pass's strips, and helps others when that is done. A tile's
// sum does not depend on who computes it, so results repeat.
#include "kernels/product/macrokernel.h"

#include "instrument/region.h"
#include "kernels/matrix/team.h"
#include "kernels/product/pack.h"
#include "kernels/product/triangular.h"
#include "kernels/product/worker.h"

// A thread that helps another must first fetch its block of A, which fewer strips would not repay.
enum { STRIPS_WORTH_HELP = 4 };
enum { LARGEST_PARTIAL_C = 1 << 20, RUNS_WORTH_A_THREAD = 8 };
static const double FLOPS_WORTH_THREADS = 5e5;

// Passes over a small C are too short to share. With a long k, each thread instead takes a range
// of it, and sums into a C of its own. Returns the size of that, or 0.
static int64_t partial_c_bytes(const ProductSpec *spec, int64_t k)
{
    double bytes = (double)view_padded_rows(spec->type, spec->rows) * (double)spec->cols *
                   (double)ELEMENTS[spec->type].size;
    bool splits = spec->threads > 1 && spec->strassen == 0 && bytes <= LARGEST_PARTIAL_C &&
                  k >= spec->blocking.depth * spec->threads * RUNS_WORTH_A_THREAD;
    return splits ? round_up((int64_t)bytes, CACHE_LINE) : 0;
}

// After the threads' areas comes either a packed B or their partial Cs.
int64_t macrokernel_workspace_bytes(const ProductSpec *spec)
{
    Slivers b = product_b_slivers(spec, NULL, min64(spec->blocking.depth, spec->longest_depth));
    bool packs_b = !spec->b_comes_packed && spec->strassen == 0;
    return spec->threads * worker_area_bytes(spec) +
           max64(packs_b * ceil_div(spec->cols, b.width) * b.sliver_step,
                 spec->threads * partial_c_bytes(spec, spec->longest_depth));
}

static void run_pass(void *context, int thread, int threads)
{
    Pass *pass = context;
    Worker worker = worker_of(pass, thread);
    for (int turn = 0; turn < pass->shares; turn++) {
        int owner = (thread + turn) % pass->shares;
        Share *share = worker_share(pass->product, owner);
        // A share's owner may be missing, since OpenMP can start fewer threads than asked.
        if (turn > 0 && owner < threads && share->end - share->next < STRIPS_WORTH_HELP)
            continue;
        for (Strips claim; share_claim(share, pass->shares, &claim);)
            worker_multiply_strips(pass, &worker, share, claim);
    }
    worker_count_packing(pass, &worker, threads);
}

// A sliver that meets one block only is packed as it is needed, straight into L1.
static bool needs_packed_b(const Pass *pass)
{
    return !pass->work.b.slivers.data && !pass->tiling.b_in_place && pass->blocks > 1;
}

// Each share gets equally many of the strips that have work.
static void deal_strips(const Pass *pass)
{
    int64_t total = 0, before = 0, block = 0, first = 0;
    for (int64_t each = 0; each < pass->blocks && pass->shares > 1; each++)
        total += range_length(triangular_slivers(pass, each));
    for (int owner = 0; owner < pass->shares; owner++) {
        int64_t wanted = split_start(total, pass->shares, owner + 1);
        int64_t end = pass->blocks * pass->slivers;
        for (; wanted < total; block++) {
            Range live = triangular_slivers(pass, block);
            end = block * pass->slivers + live.first + wanted - before;
            if (wanted < before + range_length(live))
                break;
            before += range_length(live);
        }
        *worker_share(pass->product, owner) = (Share){first, first, end};
        first = end;
    }
}

static void execute(Product *product, Pass *pass)
{
    const ProductSpec *spec = &product->spec;
    Work *work = &pass->work;
    if (needs_packed_b(pass)) {
        double begin = clock_now();
        work->b.slivers =
            product_b_slivers(spec, worker_area(product, spec->threads), work->b.view.cols);
        pack_parallel(work->b.slivers, work->b.view, spec->threads);
        product->pack_seconds[OF_B] += clock_now() - begin;
    }
    pass->shares = work_flops(work) >= FLOPS_WORTH_THREADS ? spec->threads : 1;
    deal_strips(pass);
    team_run("gemm", pass->shares, run_pass, pass);
}

static Work columns_of(const Work *work, int64_t k, int64_t count)
{
    return (Work){work->alpha,
                  panel_columns(work->a, k, count),
                  panel_columns(work->b, k, count),
                  k > 0 ? 1 : work->beta,
                  work->c,
                  work->structure,
                  work->first_k + k};
}

// Returns the pass that starts at index `k` of `whole`, which spans all of the passes.
static Pass pass_at(const Pass *whole, int64_t k)
{
    int64_t depth = whole->tiling.depth;
    return (Pass){.product = whole->product,
                  .work = columns_of(&whole->work, k, depth),
                  .next_a = panel_columns(whole->work.a, k + depth, depth),
                  .next_b = panel_columns(whole->work.b, k + depth, depth),
                  .tiling = whole->tiling,
                  .blocks = whole->blocks,
                  .slivers = whole->slivers,
                  .shares = whole->shares};
}

static View partial_c(const Pass *whole, int part)
{
    const ProductSpec *spec = &whole->product->spec;
    View c = whole->work.c;
    c.data = worker_area(whole->product, spec->threads) +
             part * partial_c_bytes(spec, spec->longest_depth);
    c.col_stride = view_padded_rows(c.type, c.rows);
    return c;
}

static void run_range_of_k(void *context, int thread, int threads)
{
    Pass *whole = context;
    Share all = {.end = whole->blocks * whole->slivers};
    for (int part = thread; part < whole->shares; part += threads) {
        int64_t extent = whole->work.a.view.cols, first = split_start(extent, whole->shares, part);
        Pass range = pass_at(whole, 0);
        range.work =
            columns_of(&whole->work, first, split_start(extent, whole->shares, part + 1) - first);
        range.work.beta = 0;
        range.work.c = partial_c(whole, part);
        double unreported_flops = 0;
        for (int64_t k = 0; k < range.work.a.view.cols; k += range.tiling.depth) {
            Pass pass = pass_at(&range, k);
            Worker worker = worker_of(&pass, thread);
            worker.unreported_flops = unreported_flops;
            worker_multiply_strips(&pass, &worker, &all, (Strips){0, all.end});
            unreported_flops = worker.unreported_flops;
            worker_count_packing(whole, &worker, threads);
        }
    }
}

static void add_partial_cs(void *context, int thread, int threads)
{
    const Pass *whole = context;
    View c = whole->work.c;
    int64_t col = split_start(c.cols, threads, thread),
            cols = split_start(c.cols, threads, thread + 1) - col;
    const Structure *structure = whole->work.structure;
    Mask mask = structure && structure->of == OF_C
                    ? mask_from(&structure->mask, 0, col)
                    : (Mask){.part = {axis_whole(c.rows), axis_whole(cols)}};
    for (int part = 0; part < whole->shares; part++)
        mask_accumulate(&mask, view_block(c, 0, col, c.rows, cols), part > 0 ? 1 : whole->work.beta,
                        view_block(partial_c(whole, part), 0, col, c.rows, cols));
}

static void report_packing(Product *product, const Pass *pass)
{
    for (int operand = OF_A; operand <= OF_B; operand++)
        product->pack_seconds[operand] += 1e-9 * (double)pass->pack_nanoseconds[operand];
}

void macrokernel_run(Product *product, const Work *work)
{
    const ProductSpec *spec = &product->spec;
    Tiling tiling = tiling_choose(&spec->blocking, &work->a, &work->b);
    Pass whole = {.product = product,
                  .work = *work,
                  .tiling = tiling,
                  .blocks = ceil_div(work->c.rows, tiling.block_rows),
                  .slivers = ceil_div(work->c.cols, spec->blocking.tile_cols),
                  .shares = spec->threads};
    if (partial_c_bytes(spec, work->a.view.cols) > 0 && !needs_packed_b(&whole)) {
        team_run("gemm", spec->threads, run_range_of_k, &whole);
        team_run("sum", spec->threads, add_partial_cs, &whole);
        report_packing(product, &whole);
        return;
    }
    for (int64_t k = 0; k < work->a.view.cols; k += tiling.depth) {
        Pass pass = pass_at(&whole, k);
        execute(product, &pass);
        report_packing(product, &pass);
    }
}
