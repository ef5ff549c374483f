// Chooses every `auto` of a plan, by the cost model. No MPI.
#ifndef COMM_SUMMA_PLANNER_H
#define COMM_SUMMA_PLANNER_H

#include "comm/summa/cost.h"
#include "comm/summa/settings.h"

// Ranks that are looked at for each plan's busiest link.
enum { PLANNER_SAMPLE = 128 };

typedef struct Planner {
    Settings settings;
    const Site *site;
    // The memory that a plan needs, over what there is. Up to 1 fits.
    double (*memory_load)(const struct Planner *planner, const Plan *plan);
    // Seconds that a plan's layout costs besides the multiply. May be NULL.
    double (*extra_seconds)(const struct Planner *planner, const Plan *plan, const Site *site);
    const void *context;
} Planner;

// Keeps the best of the plans that it is shown.
typedef struct {
    const Planner *planner;
    Plan best;
    bool found, fits;
    double score;
    double limit;  // on the predicted time, in the second round
    Site slow;     // the site with slow links, in the second round
    TimeCost time; // of the best
    double link_bytes;
} Contest;

typedef void (*Entries)(Contest *contest, const void *context);

// A plan with the problem, and whatever does not depend on the grid.
Plan plan_outline(const Planner *planner, ElementType type, int64_t m, int64_t n, int64_t k,
                  Scalar alpha);
// Enters an outline that has its grid. The cycles whose block is 0 are chosen, and so is the rest.
void contest_enter(Contest *contest, const Plan *outline);
// Enters an outline on each grid that the settings and the rank count allow.
void contest_enter_grids(Contest *contest, const void *outline);
// The winner among what `entries` enters. If none fits, it is the one that needs least memory.
Contest contest_hold(const Planner *planner, Entries entries, const void *context);

#endif
