// The updates of a factorization shrink from call to call, and never repeat. So the search is made
// for a rounded problem, which stands for all that are close to it, and its candidate is then
// fitted to the exact sizes. That costs as much as trying one grid.
#include "comm/plan/cache.h"

#include <string.h>

#include "instrument/region.h"
#include "kernels/matrix/integers.h"

uint64_t key_of_words(uint64_t key, const void *words, size_t bytes)
{
    for (size_t first = 0; first < bytes; first += sizeof key) {
        uint64_t word;
        memcpy(&word, (const char *)words + first, sizeof word);
        key = (key ^ word) * 0x9e3779b97f4a7c15U;
        key ^= key >> 32;
    }
    return key_mix(key, bytes);
}

// Up to the next of four sizes in each doubling.
static int64_t rounded_size(int64_t size)
{
    int64_t unit = 1;
    while (size > 8 * unit)
        unit *= 2;
    return round_up(size, unit);
}

// For two distributions of the same index. What matters of their shifts is whether they are equal,
// and whether each starts a block.
static void round_pair(Distribution *first, Distribution *second)
{
    bool equal = first->cycle.shift == second->cycle.shift;
    Distribution *both[] = {first, second};
    for (int i = 0; i < 2; i++) {
        Cycle *cycle = &both[i]->cycle;
        both[i]->extent = rounded_size(both[i]->extent);
        both[i]->before = both[i]->after = both[i]->before + both[i]->after > 0;
        both[i]->excess = min64(both[i]->excess, 1);
        cycle->shift = (cycle->shift % cycle->block != 0) + (i > 0 && !equal) * cycle->block;
    }
}

static Problem rounded(Problem problem)
{
    Layout *a = &problem.layouts[OPERAND_A], *b = a + 1, *c = a + 2;
    round_pair(&a->rows, &c->rows);
    round_pair(&b->cols, &c->cols);
    round_pair(&a->cols, &b->rows);
    problem.m = c->rows.extent;
    problem.n = c->cols.extent;
    problem.k = a->cols.extent;
    return problem;
}

static uint64_t key_of_problem(uint64_t key, const Problem *problem)
{
    for (int operand = 0; operand < OPERANDS; operand++)
        key += (uint64_t)problem->has_structure[operand] << (2 + operand);
    return key_of_words(key + problem->type, problem->layouts, sizeof problem->layouts);
}

static Best fitted_plan(PlanCache *cache, const Problem *problem, uint64_t setting_key)
{
    Problem similar = rounded(*problem);
    uint64_t key = key_of_problem(setting_key, &similar);
    if (cache->searches[key % CACHED_PLANS].key != key) {
        cache->searches[key % CACHED_PLANS].key = key;
        cache->searches[key % CACHED_PLANS].best = plan_search(&similar);
    }
    Best best = cache->searches[key % CACHED_PLANS].best;
    if (best.found && best.plan.memory_load <= 1)
        best.plan = candidate_plan(problem, &best.candidate, &(LinkLoad){0});
    // Near the memory limit, exact sizes decide.
    return best.plan.memory_load <= 1 ? best : plan_search(problem);
}

const Best *cache_plan(PlanCache *cache, const Problem *problem, uint64_t *key)
{
    uint64_t setting_key = *key;
    *key = key_of_problem(setting_key, problem);
    if (cache->plans[*key % CACHED_PLANS].key != *key) {
        cache->plans[*key % CACHED_PLANS].key = *key;
        cache->plans[*key % CACHED_PLANS].best = fitted_plan(cache, problem, setting_key);
    }
    return &cache->plans[*key % CACHED_PLANS].best;
}
