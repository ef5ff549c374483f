// The bytes that a whole multiply moves and the flops that a rank does, for the reports. No MPI.
#ifndef APP_JOB_MOVEMENT_H
#define APP_JOB_MOVEMENT_H

#include "comm/plan/traffic.h"

// Values that reach a rank from another during one multiply, summed over ranks.
typedef struct {
    double by_mpi, by_shared_memory;
} Movement;

// Exact, in time linear in the ranks.
Movement movement_of(const Plan *plan, const Machine *machine);
// The least that any classical algorithm with balanced work must move.
double movement_lower_bound(const Plan *plan);
double plan_rank_flops(const Plan *plan, Position at);

#endif
