// The bytes that a plan moves: in all, and over the busiest link. No MPI.
#ifndef COMM_SUMMA_TRAFFIC_H
#define COMM_SUMMA_TRAFFIC_H

#include "comm/summa/plan.h"

// Values that reach a rank from another during one multiply, summed over ranks.
typedef struct {
    double by_mpi, by_shared_memory;
} Movement;

// One operand's part in a node's traffic. For C the directions are the other way round.
typedef struct {
    double fetched; // bytes that come in from other nodes
    double owned;   // bytes that other nodes need
    int lines;      // that have ranks on the node
    int mates;      // ranks of one line on the node
} Flow;

typedef struct {
    Flow flows[OPERANDS]; // of the busiest node, but `owned` is the most of any
    double bytes;         // that its link has to carry
} LinkLoad;

// Exact, in time linear in the ranks. `scratch` has an int for each.
Movement traffic_movement(const Plan *plan, const Site *site, int *scratch);
// Counts node by node, on evenly spaced nodes that hold about `sample` ranks in all.
LinkLoad traffic_link_load(const Plan *plan, const Site *site, int sample);
// The least that any classical algorithm with balanced work must move.
double traffic_lower_bound(const Plan *plan);

#endif
