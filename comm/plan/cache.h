// Remembers plans, and the searches behind them. What it returns is a function of the problem
// alone, whatever it was asked before. No MPI.
#ifndef COMM_PLAN_CACHE_H
#define COMM_PLAN_CACHE_H

#include "comm/plan/search.h"

enum { CACHED_PLANS = 64 };

typedef struct {
    struct {
        uint64_t key;
        Best best;
    } plans[CACHED_PLANS], searches[CACHED_PLANS];
} PlanCache;

// Folds whole 8-byte words into a key.
uint64_t key_of_words(uint64_t key, const void *words, size_t bytes);
// The problem must have layouts. `key` stands for its machine, settings, dims and memory, and
// becomes the plan's own key. The result lasts until the next call.
const Best *cache_plan(PlanCache *cache, const Problem *problem, uint64_t *key);

#endif
