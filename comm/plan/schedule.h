// Given a grid: the block sizes, how k is cut into steps, and how data travels. No MPI.
#ifndef COMM_PLAN_SCHEDULE_H
#define COMM_PLAN_SCHEDULE_H

#include "comm/plan/cost.h"
#include "comm/plan/settings.h"

// The run of k that suits the local product.
int64_t schedule_longest_run(const Plan *plan, const Machine *machine);
// Chooses the blocks that are still 0, and the panels, with runs of k up to `depth`. Normally a
// panel holds a block or two, and so comes from few owners. With `all_owner_steps` there are about
// that many panels, and each holds blocks of every owner, which keeps every link busy.
void schedule_panels(Plan *plan, const Settings *settings, const Machine *machine, int64_t depth,
                     int all_owner_steps);
// Chooses the trees and their chunks, and the bands in which layers are summed. The plan is
// aligned.
void schedule_routes(Plan *plan, const Settings *settings, const Machine *machine,
                     const LinkLoad *load);

#endif
