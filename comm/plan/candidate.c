#include "comm/plan/candidate.h"

#include <math.h>

#include "kernels/matrix/integers.h"

// The cycle of a distribution that goes along `dim` first; otherwise one whose block is 0, and so
// still to be chosen.
static Cycle cycle_along(const Distribution *distribution, GridDim dim)
{
    bool along = dim.size > 1 && distribution->fast.stride == dim.stride &&
                 distribution->fast.size % dim.size == 0 && distribution->excess == 0;
    return along ? distribution->cycle : (Cycle){0};
}

static Cycle either(Cycle first, Cycle second, bool prefers_second)
{
    return first.block == 0 || (second.block != 0 && prefers_second) ? second : first;
}

// Where two matrices disagree on an index that they share, the larger matrix stays in place.
static void keep_blocks(Grid *grid, const Layout *layouts)
{
    const Layout *a = &layouts[OPERAND_A], *b = &layouts[OPERAND_B], *c = &layouts[OPERAND_C];
    GridDim c_rows = grid->scatters_rows && grid->rows.size == 1 ? grid->layers : grid->rows;
    GridDim c_cols = !grid->scatters_rows && grid->cols.size == 1 ? grid->layers : grid->cols;
    grid->m_cycle = either(cycle_along(&a->rows, grid->rows), cycle_along(&c->rows, c_rows),
                           grid->n >= grid->k);
    grid->n_cycle = either(cycle_along(&b->cols, grid->cols), cycle_along(&c->cols, c_cols),
                           grid->m >= grid->k);
    Cycle *k = grid->k_cycles;
    k[OPERAND_A] = cycle_along(&a->cols, grid->cyclic_layers ? grid->layers : grid->cols);
    k[OPERAND_B] = cycle_along(&b->rows, grid->cyclic_layers ? grid->layers : grid->rows);
    if (grid->cyclic_layers)
        k[OPERAND_A] = k[OPERAND_B] = either(k[OPERAND_A], k[OPERAND_B], grid->n > grid->m);
}

// The plan's grid, kernel and transport. Blocks that are 0 are still to be chosen.
static Plan outline_of(const Problem *problem, const Candidate *candidate)
{
    const Settings *settings = &problem->settings;
    const Machine *machine = problem->machine;
    Plan plan = {.grid = {problem->m, problem->n, problem->k, candidate->rows, candidate->cols,
                          candidate->layers, .cyclic_layers = candidate->cyclic_layers,
                          .scatters_rows = candidate->scatters_rows},
                 .type = problem->type,
                 .idle = problem->idle};
    Grid *grid = &plan.grid;
    plan_apply_settings(&plan, settings, machine);
    // The kernels for thin products read plain matrices.
    plan.packed_panels = plan.packed && machine->same_kernel_everywhere && plan.strassen == 0 &&
                         min64(grid->m, grid->n) > THIN_SIDE;
    if (candidate->keeps_blocks)
        keep_blocks(grid, problem->layouts);
    if (settings->block != AUTO)
        grid->m_cycle.block = grid->n_cycle.block = settings->block;
    if (settings->block != AUTO || settings->kblock != AUTO)
        grid->k_cycles[OPERAND_A].block = grid->k_cycles[OPERAND_B].block =
            settings->kblock != AUTO ? settings->kblock : settings->block;
    return plan;
}

// Smaller sections need less memory, but make Strassen sum its operands more often.
static void fit_memory(const Problem *problem, Plan *aligned)
{
    enum { SMALLEST_SIDE = 128, LARGEST_SIDE = 1024 };
    for (aligned->strassen_side = LARGEST_SIDE;; aligned->strassen_side /= 2) {
        Workspace workspace = cost_workspace(aligned, problem->machine);
        double ranks = problem->machine->ranks_per_node;
        aligned->ring_bytes = ranks * workspace.ring_share;
        aligned->node_bytes = ranks * workspace.own + aligned->ring_bytes;
        aligned->memory_load = problem->memory_load
                                   ? problem->memory_load(problem, aligned)
                                   : aligned->node_bytes / fmax(1, problem->memory);
        if (aligned->memory_load <= 1 || !aligned->strassen ||
            aligned->strassen_side == SMALLEST_SIDE)
            return;
    }
}

Plan candidate_plan(const Problem *problem, const Candidate *candidate, LinkLoad *load)
{
    const Machine *machine = problem->machine;
    Plan outline = outline_of(problem, candidate);
    // Shorter panels are slower, so they are tried only while memory is short.
    for (int64_t depth = schedule_longest_run(&outline, machine);; depth /= 2) {
        Plan plan = outline;
        schedule_panels(&plan, &problem->settings, machine, depth, candidate->all_owner_steps);
        for (int operand = 0; operand < OPERANDS && problem->has_layouts; operand++) {
            Layout needed = grid_layout(&plan.grid, operand);
            bool is_copied = problem->has_structure[operand] &&
                             (operand != OPERAND_C || plan.grid.layers.size > 1);
            plan.moves[operand] = is_copied || !layouts_match(&problem->layouts[operand], &needed);
        }
        Grid shifted = plan.grid;
        plan = plan_aligned(&plan);
        *load = traffic_link_load(&plan, machine, SAMPLED_RANKS);
        schedule_routes(&plan, &problem->settings, machine, load);
        for (int operand = OPERAND_A; operand <= OPERAND_B; operand++)
            if (candidate->fanouts[operand] > 0)
                plan.routes[operand] =
                    cost_route(&plan, machine, load, operand, candidate->fanouts[operand]);
        fit_memory(problem, &plan);
        plan.grid = shifted;
        if (plan.memory_load <= 1 || depth < 32 || problem->settings.panel != AUTO)
            return plan;
    }
}
