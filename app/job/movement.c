#include "app/job/movement.h"

#include <math.h>
#include <stdlib.h>

#include "instrument/base/memory.h"

static int node_of(const Machine *machine, int rank)
{
    return machine->nodes ? machine->nodes->group_of[rank] : rank / machine->ranks_per_node;
}

// Every member needs every other's pieces. Each group takes those from other groups by MPI, once.
Movement movement_of(const Plan *plan, const Machine *machine)
{
    Movement movement = {0};
    int *last_line_on_node = allocate((size_t)machine->ranks, sizeof(int));
    for (int operand = 0; operand < OPERANDS && !plan->idle; operand++) {
        for (int rank = 0; rank < machine->ranks; rank++)
            last_line_on_node[rank] = -1;
        for (int rank = 0; rank < machine->ranks; rank++) {
            Line line = grid_line(&plan->grid, operand, rank);
            int groups = 0;
            if (line.me > 0 || line.size == 1)
                continue;
            for (int member = 0; member < line.size; member++) {
                int node = node_of(machine, line_rank(line, member));
                groups += !plan->shared || operand == OPERAND_C || last_line_on_node[node] != rank;
                last_line_on_node[node] = rank;
            }
            double bytes = traffic_holding(plan, operand, rank).line;
            movement.by_mpi += bytes * (groups - 1);
            movement.by_shared_memory += bytes * (line.size - groups);
        }
    }
    free(last_line_on_node);
    return movement;
}

// The memory-independent bound of Al Daas, Ballard, Grigori, Kumar and Rouse: the data that a
// rank must touch, less what it holds. Its three cases are a 1D, 2D and 3D split of the work.
double movement_lower_bound(const Plan *plan)
{
    double m = (double)plan->grid.m, n = (double)plan->grid.n, k = (double)plan->grid.k;
    double small = fmin(m, fmin(n, k)), large = fmax(m, fmax(n, k));
    double middle = m + n + k - small - large,
           ranks = (double)plan->grid.rows.size * plan->grid.cols.size * plan->grid.layers.size;
    double touched = 3 * pow(small * middle * large / ranks, 2.0 / 3);
    if (plan->idle)
        return 0;
    if (ranks <= large / middle)
        touched = large * (middle + small) / ranks + middle * small;
    else if (ranks <= large * middle / (small * small))
        touched = 2 * small * sqrt(large * middle / ranks) + large * middle / ranks;
    double held = large * middle + large * small + middle * small;
    return fmax(0, floor(ranks * touched - held)) * (double)ELEMENTS[plan->type].size;
}

double plan_rank_flops(const Plan *plan, Position at)
{
    const Grid *grid = &plan->grid;
    return plan->idle ? 0
                      : element_flops(plan->type, axis_count(grid_m_axis(grid, at)),
                                      axis_count(grid_n_axis(grid, at)),
                                      grid_k_axis(grid, OPERAND_A, at).extent);
}
