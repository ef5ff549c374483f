#include "comm/summa/slabs.h"

enum { SHORTEST_SLAB = 32, MOST_SLABS = 1 << 16 };

int64_t slabs_along(const Slabs *slabs, int direction)
{
    return ceil_div(gemm_extent(slabs->gemm, direction), slabs->lengths[direction]);
}

int64_t slabs_count(const Slabs *slabs)
{
    return slabs_along(slabs, ALONG_M) * slabs_along(slabs, ALONG_N) * slabs_along(slabs, ALONG_K);
}

// The direction that a triangular A or B spans besides k, for a multiply in place.
static int spanned_direction(const Gemm *gemm)
{
    return !gemm_is_in_place(gemm)              ? DIRECTIONS
           : gemm_triangular(gemm) == OPERAND_A ? ALONG_M
                                                : ALONG_N;
}

// In place, a range of k adds to the part of C on one side of the diagonal, so the slabs start at
// that side: none of them then overwrites what a later one reads.
static void order_in_place(const Slabs *slabs, int direction, Range ranges[DIRECTIONS])
{
    int64_t side = slabs->gemm->of[gemm_triangular(slabs->gemm)].triangle.side;
    int64_t k = gemm_extent(slabs->gemm, ALONG_K), length = slabs->lengths[ALONG_K];
    if ((side == LOWER) == (direction == ALONG_M)) {
        int64_t first = (slabs_along(slabs, ALONG_K) - 1) * length - ranges[ALONG_K].first;
        ranges[ALONG_K] = (Range){first, min64(k, first + length)};
        ranges[direction].first = first;
    } else {
        ranges[direction].end = ranges[ALONG_K].end;
    }
}

void slabs_at(const Slabs *slabs, int64_t index, int rank, Slab *slab)
{
    const Gemm *whole = slab->whole = slabs->gemm;
    Range *ranges = slab->ranges;
    int spanned = spanned_direction(whole);
    for (int direction = ALONG_K; direction >= 0; index /= slabs_along(slabs, direction--)) {
        int64_t length = slabs->lengths[direction],
                first = index % slabs_along(slabs, direction) * length;
        ranges[direction] = (Range){first, min64(gemm_extent(whole, direction), first + length)};
    }
    if (spanned < DIRECTIONS)
        order_in_place(slabs, spanned, ranges);
    if (slabs_count(slabs) == 1)
        slab->gemm = *whole;
    else
        slab->gemm =
            (Gemm){whole->alpha,
                   whole->beta,
                   {matrix_block(&whole->of[OPERAND_A], rank, ranges[ALONG_M], ranges[ALONG_K]),
                    matrix_block(&whole->of[OPERAND_B], rank, ranges[ALONG_K], ranges[ALONG_N]),
                    matrix_block(&whole->of[OPERAND_C], rank, ranges[ALONG_M], ranges[ALONG_N])}};
    if (ranges[ALONG_K].first > 0 || spanned < DIRECTIONS)
        slab->gemm.beta = 1;
}

const Plan *slab_plan(Planner *planner, const Slab *slab, uint64_t *key)
{
    Problem *problem = &planner->problem;
    const Gemm *gemm = &slab->gemm;
    *key = planner->key;
    if (planner->given)
        return planner->given;
    problem->type = gemm->of[OPERAND_C].view.type;
    problem->m = gemm_extent(gemm, ALONG_M);
    problem->n = gemm_extent(gemm, ALONG_N);
    problem->k = gemm_extent(gemm, ALONG_K);
    for (Operand operand = OPERAND_A; operand < OPERANDS; operand++) {
        problem->layouts[operand] = gemm->of[operand].layout;
        problem->has_structure[operand] =
            operand == gemm_triangular(gemm) || (operand < OPERAND_C && gemm_is_in_place(gemm));
    }
    const Best *best = cache_plan(planner->cache, problem, key);
    return best->found ? &best->plan : NULL;
}

// A triangle makes copies of A or B, so k is cut to keep those about as large as the rings. A
// triangular matrix also gets slabs short enough that most of its zeros are never copied or sent.
static int64_t structured_depth(const Planner *planner, const Gemm *gemm)
{
    enum { COPY_BYTES = 16 << 20, UNIT_IN_REALS = 512, SHORT_UNIT = 128, SLABS_OF_A_TRIANGLE = 8 };
    const Machine *machine = planner->problem.machine;
    const Element *element = &ELEMENTS[gemm->of[OPERAND_C].view.type];
    int64_t k = gemm_extent(gemm, ALONG_K), unit = UNIT_IN_REALS / element->reals;
    int64_t bytes =
        ceil_div(gemm_extent(gemm, ALONG_M) + gemm_extent(gemm, ALONG_N), machine->ranks) *
        element->size;
    int64_t depth = max64(1, COPY_BYTES / bytes / unit) * unit;
    if (gemm_is_in_place(gemm))
        depth = min64(depth,
                      round_up(ceil_div(k, SLABS_OF_A_TRIANGLE),
                               machine->ranks > machine->ranks_per_node ? SHORT_UNIT : unit / 2));
    return min64(k, depth);
}

// Halves the longest side. False when all sides are short.
static bool cut_further(Slabs *slabs)
{
    int64_t *lengths = slabs->lengths;
    int longest = ALONG_K;
    for (int direction = ALONG_N; direction >= 0; direction--)
        if (direction != spanned_direction(slabs->gemm) && lengths[direction] > lengths[longest])
            longest = direction;
    if (lengths[longest] < 2 * SHORTEST_SLAB || 2 * slabs_count(slabs) > MOST_SLABS)
        return false;
    lengths[longest] = ceil_div(lengths[longest], 2);
    return true;
}

bool slabs_choose(Planner *planner, const Gemm *gemm, int rank, Slabs *slabs, Status *status)
{
    int64_t depth = gemm_triangular(gemm) < OPERANDS ? structured_depth(planner, gemm)
                                                     : gemm_extent(gemm, ALONG_K);
    *slabs = (Slabs){gemm, {gemm_extent(gemm, ALONG_M), gemm_extent(gemm, ALONG_N), depth}};
    for (int64_t index = 0; index < slabs_count(slabs); index++) {
        Slab slab;
        slabs_at(slabs, index, rank, &slab);
        const Plan *plan = slab_plan(planner, &slab, &(uint64_t){0});
        if (!plan)
            return status_fail(status, EXIT_INPUT,
                               "grid.rows, grid.cols and grid.layers allow no grid of %d ranks",
                               planner->problem.machine->ranks);
        if (planner->given || plan->memory_load <= 1)
            continue;
        if (!planner->may_cut || !cut_further(slabs))
            break;
        index = -1;
    }
    return true;
}
