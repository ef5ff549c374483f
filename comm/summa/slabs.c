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

void slabs_at(const Slabs *slabs, int64_t index, int rank, Slab *slab)
{
    const Gemm *whole = slab->whole = slabs->gemm;
    Range *ranges = slab->ranges;
    for (int direction = ALONG_K; direction >= 0; index /= slabs_along(slabs, direction--)) {
        int64_t length = slabs->lengths[direction],
                first = index % slabs_along(slabs, direction) * length;
        ranges[direction] = (Range){first, min64(gemm_extent(whole, direction), first + length)};
    }
    if (slabs_count(slabs) == 1)
        slab->gemm = *whole;
    else
        slab->gemm =
            (Gemm){whole->alpha,
                   whole->beta,
                   {matrix_block(&whole->of[OPERAND_A], rank, ranges[ALONG_M], ranges[ALONG_K]),
                    matrix_block(&whole->of[OPERAND_B], rank, ranges[ALONG_K], ranges[ALONG_N]),
                    matrix_block(&whole->of[OPERAND_C], rank, ranges[ALONG_M], ranges[ALONG_N])}};
    if (ranges[ALONG_K].first > 0)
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
        problem->has_structure[operand] = operand == gemm_triangular(gemm);
    }
    const Best *best = cache_plan(planner->cache, problem, key);
    return best->found ? &best->plan : NULL;
}

// A triangle makes copies of A or B, so k is cut to keep those about as large as the rings.
static int64_t structured_depth(const Planner *planner, const Gemm *gemm)
{
    enum { COPY_BYTES = 16 << 20, UNIT_IN_REALS = 512 };
    const Machine *machine = planner->problem.machine;
    const Element *element = &ELEMENTS[gemm->of[OPERAND_C].view.type];
    int64_t k = gemm_extent(gemm, ALONG_K), unit = UNIT_IN_REALS / element->reals;
    int64_t bytes =
        ceil_div(gemm_extent(gemm, ALONG_M) + gemm_extent(gemm, ALONG_N), machine->ranks) *
        element->size;
    int64_t depth = max64(1, COPY_BYTES / bytes / unit) * unit;
    return min64(k, depth);
}

// Halves the longest side. False when all sides are short.
static bool cut_further(Slabs *slabs)
{
    int64_t *lengths = slabs->lengths;
    int longest = ALONG_K;
    for (int direction = ALONG_N; direction >= 0; direction--)
        if (lengths[direction] > lengths[longest])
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
