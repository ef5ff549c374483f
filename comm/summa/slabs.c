#include "comm/summa/slabs.h"

#include <math.h>

#include "kernels/matrix/integers.h"

enum { SHORTEST_SLAB = 32, MOST_SLABS = 1 << 16 };

int64_t gemm_extent(const Gemm *gemm, int direction)
{
    const Layout *c = &gemm->of[OPERAND_C].layout;
    return (int64_t[]){c->rows.extent, c->cols.extent,
                       gemm->of[OPERAND_A].layout.cols.extent}[direction];
}

bool gemm_is_idle(const Gemm *gemm)
{
    return gemm->alpha == 0 || gemm_extent(gemm, ALONG_M) == 0 || gemm_extent(gemm, ALONG_N) == 0 ||
           gemm_extent(gemm, ALONG_K) == 0;
}

int64_t slabs_count(const Slabs *slabs)
{
    return slabs->parts[ALONG_M] * slabs->parts[ALONG_N] * slabs->parts[ALONG_K];
}

Gemm slabs_at(const Slabs *slabs, int64_t index, int rank)
{
    const Gemm *whole = slabs->gemm;
    Range ranges[DIRECTIONS];
    if (slabs_count(slabs) == 1)
        return *whole;
    for (int direction = ALONG_K; direction >= 0; index /= slabs->parts[direction--]) {
        int64_t extent = gemm_extent(whole, direction), parts = slabs->parts[direction];
        ranges[direction] = (Range){split_start(extent, parts, index % parts),
                                    split_start(extent, parts, index % parts + 1)};
    }
    return (Gemm){whole->alpha,
                  ranges[ALONG_K].first == 0 ? whole->beta : 1,
                  {matrix_block(&whole->of[OPERAND_A], rank, ranges[ALONG_M], ranges[ALONG_K]),
                   matrix_block(&whole->of[OPERAND_B], rank, ranges[ALONG_K], ranges[ALONG_N]),
                   matrix_block(&whole->of[OPERAND_C], rank, ranges[ALONG_M], ranges[ALONG_N])}};
}

const Plan *slab_plan(Planner *planner, const Gemm *slab, uint64_t *key)
{
    Problem *problem = &planner->problem;
    *key = planner->key;
    if (planner->given)
        return planner->given;
    problem->type = slab->of[OPERAND_C].view.type;
    problem->m = gemm_extent(slab, ALONG_M);
    problem->n = gemm_extent(slab, ALONG_N);
    problem->k = gemm_extent(slab, ALONG_K);
    for (int operand = 0; operand < OPERANDS; operand++)
        problem->layouts[operand] = slab->of[operand].layout;
    const Best *best = cache_plan(planner->cache, problem, key);
    return best->found ? &best->plan : NULL;
}

// Halves the longest side. False when all sides are short, or the matrices cannot be cut.
static bool cut_further(Slabs *slabs)
{
    const Gemm *gemm = slabs->gemm;
    int longest = ALONG_M;
    for (const Matrix *matrix = gemm->of; matrix < gemm->of + OPERANDS; matrix++)
        if (matrix->layout.rows.ranges.size > 1 || matrix->layout.cols.ranges.size > 1)
            return false;
    for (int direction = ALONG_N; direction < DIRECTIONS; direction++)
        if (gemm_extent(gemm, direction) / slabs->parts[direction] >=
            gemm_extent(gemm, longest) / slabs->parts[longest])
            longest = direction;
    slabs->parts[longest] *= 2;
    return gemm_extent(gemm, longest) / slabs->parts[longest] >= SHORTEST_SLAB &&
           slabs_count(slabs) <= MOST_SLABS;
}

bool slabs_choose(Planner *planner, const Gemm *gemm, int rank, Slabs *slabs, Status *status)
{
    *slabs = (Slabs){gemm, {1, 1, 1}, 0, 0};
    for (bool fits = false; !fits;) {
        double own_bytes = slabs->ring_bytes = 0;
        fits = true;
        for (int64_t index = 0; index < slabs_count(slabs) && fits; index++) {
            Gemm slab = slabs_at(slabs, index, rank);
            const Plan *plan = slab_plan(planner, &slab, &(uint64_t){0});
            if (!plan)
                return status_fail(status, EXIT_INPUT,
                                   "grid.rows, grid.cols and grid.layers allow no grid of %d ranks",
                                   planner->problem.machine->ranks);
            own_bytes = fmax(own_bytes, plan->node_bytes - plan->ring_bytes);
            slabs->ring_bytes = fmax(slabs->ring_bytes, plan->ring_bytes);
            fits = planner->given || plan->memory_load <= 1;
        }
        slabs->node_bytes = own_bytes + slabs->ring_bytes;
        if (!fits && !(planner->may_cut && cut_further(slabs)))
            return false;
    }
    return true;
}
