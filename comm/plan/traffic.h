// The bytes that a plan moves over the busiest link. No MPI.
#ifndef COMM_PLAN_TRAFFIC_H
#define COMM_PLAN_TRAFFIC_H

#include "comm/plan/plan.h"

// The bytes that a rank's line has of an operand, and those of them that the rank owns.
typedef struct {
    double line, own;
} Holding;

// One operand's part in a node's traffic. For C the directions are the other way round.
typedef struct {
    double fetched; // bytes that come in from other nodes
    double owned;   // bytes that other nodes need
    int lines;      // that have ranks on the node
    int group_size; // ranks of one line on the node
} Flow;

typedef struct {
    Flow flows[OPERANDS]; // of the busiest node, but `owned` is the most of any
    double bytes;         // that its link has to carry
} LinkLoad;

Holding traffic_holding(const Plan *plan, Operand operand, int rank);
// Enough to compare plans by.
enum { SAMPLED_RANKS = 128 };
// Counts node by node, on evenly spaced nodes that hold about `sample` ranks in all.
LinkLoad traffic_link_load(const Plan *plan, const Machine *machine, int sample);

#endif
