#include "kernels/assistant.h"

#include <errno.h>
#include <math.h>
#include <omp.h>

#include "kernels/remote.h"

// Each thread's room for copies. Together they fill two huge pages, unless a block of A is larger.
enum { A_BYTES = 2000 << 10, B_BYTES = 512 << 10, C_BYTES = 1520 << 10 };
// A patch is as tall as it can be, for long runs, but wide enough to repay packing its A.
enum { SLIVERS_WORTH_PACKING = 32 };
// Copying may take this many times as long as multiplying; beyond that it only loads the memory.
static const double MOST_COPYING = 3;

static int64_t room_for_a(const Blocking *blocking)
{
    return max64(A_BYTES, blocking->largest_block_bytes);
}

int64_t assistant_bytes(const Blocking *blocking, int threads)
{
    return threads * (room_for_a(blocking) + B_BYTES + C_BYTES);
}

bool assistant_create(Assistant *assistant, const Product *product, double flop_rate)
{
    *assistant = (Assistant){.product = *product, .flop_rate = flop_rate};
    assistant->product.poll = (Poll){0};
    if (!buffer_allocate(&assistant->copies,
                         assistant_bytes(&product->spec.blocking, product->spec.threads)))
        return false;
    buffer_touch(&assistant->copies, product->spec.threads);
    return true;
}

void assistant_destroy(Assistant *assistant)
{
    buffer_free(&assistant->copies);
}

// One thread's visit. A claim is done in patches, which are rectangles of strips whose copies fit.
typedef struct {
    Assistant *assistant;
    const Pass *pass;
    pid_t owner;
    int thread;
    int64_t most_blocks;
} Visit;

typedef struct {
    int64_t block, blocks, sliver, slivers;
} Patch;

static Work work_of(const Visit *visit, Patch patch)
{
    const Pass *pass = visit->pass;
    int64_t height = pass->tiling.block_rows,
            width = visit->assistant->product.spec.blocking.tile_cols;
    Work work = pass->work;
    work.a = factor_rows(work.a, patch.block * height, patch.blocks * height);
    work.b = factor_rows(work.b, patch.sliver * width, patch.slivers * width);
    work.c = view_block(work.c, patch.block * height, patch.sliver * width, work.a.view.rows,
                        work.b.view.rows);
    return work;
}

static Runs runs_of_c(const Work *work)
{
    Factor c = factor_of(work->c);
    return runs_of(&c);
}

static int64_t how_many_fit(int64_t room, Runs runs)
{
    return room / (runs.count * runs.bytes);
}

// 0 when not even one strip fits.
static int64_t most_blocks(const Visit *visit)
{
    Work strip = work_of(visit, (Patch){0, 1, 0, 1});
    Work wide = work_of(visit, (Patch){0, 1, 0, SLIVERS_WORTH_PACKING});
    int64_t room = room_for_a(&visit->assistant->product.spec.blocking);
    return min64(
        min64(how_many_fit(room, runs_of(&strip.a)), how_many_fit(C_BYTES, runs_of_c(&strip))),
        max64(1, how_many_fit(C_BYTES, runs_of_c(&wide))));
}

// The whole blocks that a claim starts with, or else its part of one.
static Patch first_patch(const Visit *visit, Strips claim)
{
    int64_t across = visit->pass->slivers, count = claim.end - claim.first;
    Patch patch = {claim.first / across, 1, claim.first % across, 0};
    patch.slivers = min64(count, across - patch.sliver);
    if (patch.slivers == across)
        patch.blocks = even_chunk(count / across, visit->most_blocks);
    return patch;
}

// Infinite for a claim that is nearly all copying.
static double seconds_for(const Visit *visit, Strips claim)
{
    double copying = 0, multiplying = 0;
    while (claim.first < claim.end) {
        Patch patch = first_patch(visit, claim);
        Work work = work_of(visit, patch);
        // The copy of a single row would have a stride of 1, for which BLIS may round differently.
        if (work.c.rows == 1)
            return INFINITY;
        copying += remote_cost(runs_of(&work.a)) + remote_cost(runs_of(&work.b)) +
                   (work.beta != 0 ? 2 : 1) * remote_cost(runs_of_c(&work));
        multiplying += work_flops(&work) / visit->assistant->flop_rate;
        claim.first += patch.blocks * patch.slivers;
    }
    return copying <= MOST_COPYING * multiplying ? copying + multiplying : INFINITY;
}

// The longest claim that would be done before the owner, with `others` assisting, got that far.
static bool choose_claim(const Visit *visit, Strips left, int others, Strips *claim)
{
    const Pass *pass = visit->pass;
    double strip_seconds = work_flops(&pass->work) / (double)(pass->blocks * pass->slivers) /
                           visit->assistant->flop_rate;
    // Short claims let a rank get back to its own work, and limit the harm of a wrong estimate.
    int64_t longest = min64((left.end - left.first) / 2, visit->most_blocks * pass->slivers);
    for (int64_t count = longest; count > 0; count = count * 3 / 4) {
        int64_t first = left.end - count, whole = round_up(first, pass->slivers);
        *claim = (Strips){whole < left.end ? whole : first, left.end};
        double owner_seconds = (double)(claim->first - left.first) * strip_seconds / (1 + others);
        if (seconds_for(visit, *claim) <= owner_seconds)
            return true;
    }
    return false;
}

static void multiply_copies(const Visit *visit, const Work *work, Patch patch)
{
    Pass pass = {.product = &visit->assistant->product,
                 .work = *work,
                 .tiling = visit->pass->tiling,
                 .blocks = patch.blocks,
                 .slivers = patch.slivers,
                 .shares = 1};
    Share all = {.end = patch.blocks * patch.slivers};
    Worker worker = worker_of(&pass, visit->thread);
    worker_multiply_strips(&pass, &worker, &all, share_left(&all));
}

static bool multiply_patch(const Visit *visit, Patch patch)
{
    const Blocking *blocking = &visit->assistant->product.spec.blocking;
    char *a = visit->assistant->copies.data + assistant_bytes(blocking, visit->thread);
    char *b = a + room_for_a(blocking), *c = b + B_BYTES;
    Work one = work_of(visit, (Patch){patch.block, patch.blocks, 0, 1});
    int64_t most =
        min64(how_many_fit(B_BYTES, runs_of(&one.b)), how_many_fit(C_BYTES, runs_of_c(&one)));
    int64_t step = even_chunk(patch.slivers, most), end = patch.sliver + patch.slivers;
    bool copied = remote_read(visit->owner, runs_of(&one.a), a);
    for (; copied && patch.sliver < end; patch.sliver += step) {
        patch.slivers = min64(step, end - patch.sliver);
        Work theirs = work_of(visit, patch);
        Work ours = {theirs.alpha, factor_moved(theirs.a, a), factor_moved(theirs.b, b),
                     theirs.beta, factor_moved(factor_of(theirs.c), c).view};
        if (!remote_read(visit->owner, runs_of(&theirs.b), b) ||
            (theirs.beta != 0 && !remote_read(visit->owner, runs_of_c(&theirs), c)))
            return false;
        multiply_copies(visit, &ours, patch);
        copied = remote_write(visit->owner, runs_of_c(&theirs), c);
    }
    return copied;
}

static double multiply_claim(const Visit *visit, Strips claim)
{
    double flops = 0;
    while (claim.first < claim.end) {
        Patch patch = first_patch(visit, claim);
        Work work = work_of(visit, patch);
        if (!multiply_patch(visit, patch))
            visit->assistant->error = errno;
        flops += work_flops(&work);
        claim.first += patch.blocks * patch.slivers;
    }
    return flops;
}

static double assist_one_share(Visit *visit, Offer *offer, int threads)
{
    int shares = visit->pass->shares;
    visit->most_blocks = most_blocks(visit);
    for (int turn = 0; turn < shares && visit->most_blocks > 0; turn++) {
        Share *share = &offer->shares[(visit->thread + turn) % shares];
        int others = (offer->visitors * threads - 1) / shares;
        for (Strips claim; choose_claim(visit, share_left(share), others, &claim);)
            if (share_claim_back(share, claim))
                return multiply_claim(visit, claim);
    }
    return 0;
}

double assistant_visit(Assistant *assistant, Offer *offer, int64_t serial, pid_t owner)
{
    double flops = 0;
    if (assistant->error || !offer_enter(offer, serial))
        return 0;
        // Not a team_run, since the profile counts this as part of the wait that it fills.
#pragma omp parallel num_threads(assistant->product.spec.threads) reduction(+ : flops)
    {
        Visit visit = {assistant, &offer->pass, owner, omp_get_thread_num(), 0};
        flops += assist_one_share(&visit, offer, omp_get_num_threads());
    }
    offer_leave(offer, flops);
    return flops;
}
