// Given a grid: how the matrices are dealt, how k is cut into steps, and how data travels. No MPI.
#ifndef COMM_SUMMA_SCHEDULE_H
#define COMM_SUMMA_SCHEDULE_H

#include "comm/summa/cost.h"
#include "comm/summa/settings.h"

// The run of k that suits the local product.
int64_t schedule_longest_run(const Plan *plan, const Site *site);
// Chooses the cycles whose block is 0, and the panels, with runs of k up to `depth`. Steps hold a
// block or two of a few owners; or, given `all_owner_steps`, about that many hold some of each.
void schedule_panels(Plan *plan, const Settings *settings, const Site *site, int64_t depth,
                     int all_owner_steps);
// Chooses the trees and their chunks, and the bands in which layers are summed. The plan is
// aligned.
void schedule_routes(Plan *plan, const Settings *settings, const Site *site, const LinkLoad *load);

#endif
