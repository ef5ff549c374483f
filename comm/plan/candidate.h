// Turns the few decisions that a search makes into a whole plan. No MPI.
#ifndef COMM_PLAN_CANDIDATE_H
#define COMM_PLAN_CANDIDATE_H

#include "comm/plan/schedule.h"

// Everything that a plan depends on.
typedef struct Problem {
    ElementType type;
    int64_t m, n, k;
    bool idle;
    Settings settings;
    const Machine *machine;
    // A library call's matrices lie somewhere already. The executable lays its own out by the plan.
    bool has_layouts;
    Layout layouts[OPERANDS]; // of op(A), op(B) and C
    GridDim dims[3];          // the rows, columns and layers that those layouts are on
    // Such an A or B is always copied: it is stored as a triangle, or C overwrites it. A C that is
    // a triangle is copied where layers are summed.
    bool has_structure[OPERANDS];
    double memory; // for a node's workspace
    // Gives Plan.memory_load, when more than the workspace counts. May be NULL.
    double (*memory_load)(const struct Problem *problem, const Plan *plan);
    const void *context;
} Problem;

// Nothing here depends on exact sizes, so a candidate also serves problems of similar size.
typedef struct {
    GridDim rows, cols, layers;
    bool keeps_blocks; // of the problem's layouts, wherever the grid allows
    bool cyclic_layers, scatters_rows;
    int all_owner_steps; // see schedule_panels
    int fanouts[2];      // of the broadcasts of A and B; 0 leaves them to schedule_routes
} Candidate;

Plan candidate_plan(const Problem *problem, const Candidate *candidate, LinkLoad *load);

#endif
