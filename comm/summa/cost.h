// What a plan costs in time and memory. No MPI.
#ifndef COMM_SUMMA_COST_H
#define COMM_SUMMA_COST_H

#include "comm/summa/traffic.h"

// The copying of one thread from memory to memory, in bytes a second.
#define COPY_RATE 10e9

typedef struct {
    double compute, network, total;
    double messages; // that the busiest rank receives
} TimeCost;

// Bytes, on the first rank.
typedef struct {
    double own;        // packing, merging and summing
    double rings;      // all of the rings that it reads
    double ring_share; // its share of those, when a team counts them once
} Workspace;

// How many teams an operand passes among.
int cost_teams(const Plan *plan, const LinkLoad *load, Operand operand);
// The message size that suits a tree.
int64_t cost_chunk(const Plan *plan, const Site *site, const LinkLoad *load, Operand operand,
                   int fanout);
TimeCost cost_time(const Plan *plan, const Site *site, const LinkLoad *load);
Workspace cost_workspace(const Plan *plan, const Site *site);

#endif
