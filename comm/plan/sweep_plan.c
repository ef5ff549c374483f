#include "comm/plan/sweep_plan.h"

#include <math.h>

#include "comm/layout/redistribute.h"
#include "comm/plan/cost.h"

enum { DEPTH_UNIT = 16, FANOUT = 8, CHUNK_BYTES = 1 << 20 };

// Panels cost in proportion to depth / extent, and the updates' passes over memory to 1 / depth.
// Between nodes, every step also sends a square of its depth to all ranks, which must stay small
// beside a rank's part of the panels.
static int64_t best_depth(const Machine *machine, int64_t extent)
{
    double depth = 4 * sqrt((double)extent);
    if (machine->ranks > machine->ranks_per_node)
        depth = fmin(depth, fmax(2 * DEPTH_UNIT, (double)extent / sqrt(machine->ranks) / 12));
    return round_up((int64_t)depth, DEPTH_UNIT);
}

int64_t sweep_moving_bytes(const Plan *plan, int ranks)
{
    double longest = (double)max64(max64(plan->grid.m, plan->grid.n), plan->panel);
    return redistribute_bytes(ranks, longest * (double)(plan->panel * ELEMENTS[plan->type].size));
}

// Besides a multiply's workspace, a rank has its shares, three squares, and a product for panels.
static void count_memory(Plan *plan, const Machine *machine)
{
    Plan aligned = plan_aligned(plan);
    Workspace workspace = cost_workspace(&aligned, machine);
    ProductSpec product =
        plan_product_spec(&aligned, &machine->blocking, machine->threads, (Position){0});
    double rows = 4 * (double)plan->panel;
    for (int operand = OPERAND_A; operand <= OPERAND_B; operand++) {
        PanelShape shape = plan_panel_shape(&aligned, &machine->blocking, operand, (Position){0});
        rows += (double)view_padded_rows(plan->type, panel_largest_share(&shape));
    }
    double own =
        workspace.own + rows * (double)(plan->panel * ELEMENTS[plan->type].size) +
        (double)(product_workspace_bytes(&product) + sweep_moving_bytes(plan, machine->ranks));
    plan->ring_bytes = machine->ranks_per_node * workspace.ring_share;
    plan->node_bytes = machine->ranks_per_node * own + plan->ring_bytes;
}

Plan sweep_plan(const Problem *problem, ElementType type, const Layout *target, int64_t extent,
                int64_t depth)
{
    const Machine *machine = problem->machine;
    const Settings *settings = &problem->settings;
    Plan plan = {.grid = {target->rows.extent, target->cols.extent, extent, target->rows.fast,
                          target->cols.fast, NO_DIM, .m_cycle = target->rows.cycle,
                          .n_cycle = target->cols.cycle},
                 .type = type,
                 .published = true,
                 .slots = 2,
                 .tail = 1,
                 .routes = {{FANOUT, CHUNK_BYTES}, {FANOUT, CHUNK_BYTES}, {FANOUT, CHUNK_BYTES}}};
    plan_apply_settings(&plan, settings, machine);
    plan.strassen = 0;
    plan.packed_panels = plan.packed && machine->same_kernel_everywhere;
    bool is_given = depth > 0 || settings->panel != AUTO;
    if (depth == 0)
        depth = min64(is_given ? settings->panel : best_depth(machine, extent),
                      machine->blocking.depth);
    for (;; depth = round_up(depth / 2, DEPTH_UNIT)) {
        plan.panel = plan.run = min64(depth, extent);
        plan.grid.k_cycles[OPERAND_A] = plan.grid.k_cycles[OPERAND_B] = (Cycle){plan.panel, 0};
        count_memory(&plan, machine);
        plan.memory_load = plan.node_bytes / fmax(1, problem->memory);
        if (plan.memory_load <= 1 || depth <= DEPTH_UNIT || is_given)
            return plan;
    }
}
