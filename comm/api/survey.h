// What the ranks of a job have to plan with.
#ifndef COMM_API_SURVEY_H
#define COMM_API_SURVEY_H

#include "comm/plan/machine.h"
#include "comm/ranks/world.h"
#include "kernels/matrix/cores.h"

// Collective. Gives every rank the same machine for each type: the first rank's core, and the
// tightest limits of any rank.
void survey_machines(const World *world, const Limits *limits, Machine machines[ELEMENT_TYPES]);
// Collective over the ranks of one machine. A core that several of them may use counts as a
// fraction for each. `scratch` has MOST_CPUS ints.
double share_of_cores(const bool cores[MOST_CPUS], MPI_Comm machine, int *scratch);
// Collective. The default threads of a rank inside someone else's program.
int survey_threads(const World *world, const Limits *limits);
// Local. What those would find for `ranks` ranks like this one, as far as the launcher tells.
Machine survey_alone(ElementType type, int ranks);

#endif
