// Finds the best candidate for a problem, by the cost model. No MPI.
#ifndef COMM_PLAN_SEARCH_H
#define COMM_PLAN_SEARCH_H

#include "comm/plan/candidate.h"

typedef struct {
    bool found; // false when the settings allow no grid of the machine's ranks
    Candidate candidate;
    Plan plan; // if no plan fits in memory, the one that needs least
} Best;

Best plan_search(const Problem *problem);

#endif
