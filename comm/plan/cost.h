// What a plan costs in time and memory. Plans must be aligned. No MPI.
#ifndef COMM_PLAN_COST_H
#define COMM_PLAN_COST_H

#include "comm/plan/traffic.h"

// Bytes a second for one thread: copying from memory to memory, packing into its own cache, reading
// a packed panel, and copying the short runs of a redistribution.
static const double COPY_RATE = 10e9, PACK_RATE = 20e9, READ_RATE = 40e9, MOVE_RATE = 3e9;
// A micro-kernel call costs as much as this many more steps of k, for its update of C.
static const double CALL_DEPTH = 12;
// The share of a message's latency that occupies the core at each end.
static const double MESSAGE_OVERHEAD = 0.25;
// Flows between several pairs of nodes get in each other's way, and end at different times.
static const double CONTENTION = 1.12;

typedef struct {
    double compute, network, total;
    double messages; // that the busiest rank receives
} TimeCost;

// Bytes, on the first rank.
typedef struct {
    double own;        // packing, merging, summing, and copies of redistributed operands
    double rings;      // all of the rings that it reads
    double ring_share; // its share of those, when a group counts them once
} Workspace;

// Bytes a second that each thread can read from memory while all of its node's threads do.
static inline double read_rate(const Machine *machine)
{
    const double of_a_node = 300e9, cores = machine->ranks_per_node * machine->threads;
    return READ_RATE * cores < of_a_node ? READ_RATE : of_a_node / cores;
}

// How many groups an operand passes among.
int cost_groups(const Plan *plan, const LinkLoad *load, Operand operand);
// A tree of that fanout, with the message size that suits it.
Route cost_route(const Plan *plan, const Machine *machine, const LinkLoad *load, Operand operand,
                 int fanout);
// The seconds that it takes to redistribute a matrix of which each rank has `bytes`.
double cost_moving(const Machine *machine, double bytes);
TimeCost cost_time(const Plan *plan, const Machine *machine, const LinkLoad *load);
Workspace cost_workspace(const Plan *plan, const Machine *machine);

#endif
