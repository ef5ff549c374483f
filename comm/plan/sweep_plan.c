#include "comm/plan/sweep_plan.h"

#include <math.h>

#include "comm/layout/redistribute.h"
#include "comm/panels/ring.h"
#include "comm/plan/cost.h"

enum { DEPTH_UNIT = 16, CHUNK_BYTES = 32 << 10, LARGEST_CHUNK = 1 << 20 };

// Panels cost in proportion to depth / extent, and the updates' passes over memory to 1 / depth.
// Between nodes, and for panels that are made column by column, the time for one panel to follow
// another counts too, so a step must stay short beside a rank's part. Its diagonal block must also
// be small beside a node's part of its panels, though with many cores on a node latency matters
// more than those bytes.
static int64_t best_depth(const Machine *machine, const Grid *grid, const SweptPanel *panels)
{
    enum { SHORT = 32, HIDES_LATENCY = 128, DEPTH_FOR_A_CORE = 16 };
    double k = (double)grid->k, depth = 4 * sqrt(k),
           nodes = (double)machine->ranks / machine->ranks_per_node;
    bool between_nodes = nodes > 1,
         is_slow = machine->between_nodes.bandwidth < SLOW_BYTES_PER_SECOND;
    int64_t least =
        clamp64(!is_slow * DEPTH_FOR_A_CORE * machine->ranks_per_node * machine->threads, SHORT,
                HIDES_LATENCY);
    bool by_columns =
        panels[COLUMN_PANEL].work == PIVOTED || panels[COLUMN_PANEL].work == REFLECTED;
    // Reflectors also need the inner products of a step's columns with each other.
    if (panels[ROW_PANEL].work == SUMMED)
        depth = fmin(depth, fmax(HIDES_LATENCY, 2.5 * sqrt(k)));
    if (between_nodes || by_columns)
        depth = fmin(depth, fmax(HIDES_LATENCY, k / sqrt(machine->ranks) / 4));
    if (between_nodes)
        depth = fmin(depth, fmax((double)least, k / sqrt(nodes) / 12));
    // Whole blocks lie on fewer nodes.
    int64_t block = grid->cols.size > 1 ? grid->n_cycle.block : grid->m_cycle.block;
    int64_t rounded = min64(round_up((int64_t)depth, DEPTH_UNIT), machine->blocking.depth);
    return between_nodes && block <= rounded ? rounded / block * block : rounded;
}

static int divisor_from(int64_t least, int number)
{
    int divisor = (int)clamp64(least, 1, number);
    while (number % divisor != 0)
        divisor++;
    return divisor;
}

int64_t sweep_header_bytes(const Plan *plan)
{
    return round_up(plan->panel * (int64_t)sizeof(int64_t), CACHE_LINE) +
           round_up(view_padded_rows(plan->type, plan->panel) * plan->panel *
                        ELEMENTS[plan->type].size,
                    CACHE_LINE);
}

// A chain passes a panel through each link once, but its last node waits for a chunk at every hop.
// A tree sends from its root twice, which does no harm when the lines' roots are on different
// nodes.
static Route choose_route(const Plan *plan, const Machine *machine, const SweptPanel *panel)
{
    Operand operand = panel->operand;
    Line line = grid_line(&plan->grid, operand, 0);
    PanelShape shape = plan_panel_shape(plan, &machine->blocking, operand, (Position){0});
    int64_t groups =
        line.size / (plan->shared ? ranks_together(machine, (GridDim){line.size, line.stride}) : 1);
    bool is_long =
        (groups - 2) * CHUNK_BYTES > shape.extent * plan->panel * ELEMENTS[plan->type].size;
    bool needs_tree = is_long || plan->makers[operand] == line.size;
    return (Route){needs_tree || panel->is_mirrored ? 2 : 1,
                   groups > 2 ? CHUNK_BYTES : LARGEST_CHUNK, .is_chain_if_slow = !needs_tree};
}

static void choose_makers(Plan *plan, const Machine *machine, const SweptPanel *panel)
{
    const Grid *grid = &plan->grid;
    bool of_a = panel->operand == OPERAND_A;
    GridDim line = of_a ? grid->cols : grid->rows;
    PanelShape shape = plan_panel_shape(plan, &machine->blocking, panel->operand, (Position){0});
    int64_t rows = axis_most((of_a ? grid_m_axis : grid_n_axis)(grid, (Position){0}));
    // The ranks on the nodes that hold a panel make it. Other nodes then get each entry once, and
    // can finish the step before meanwhile.
    int64_t wanted = max64(ranks_together(machine, line),
                           plan->panel / (of_a ? grid->n_cycle : grid->m_cycle).block);
    // A maker needs the whole diagonal block, and in LU it takes part in an all-reduce for every
    // column. That pays only for a share that is well taller than the block. QR has far fewer.
    int64_t shortest = panel->work == PIVOTED     ? 2 * plan->panel
                       : panel->work == REFLECTED ? plan->panel / 2
                                                  : panel_share_unit(&shape);
    int makers = panel->work == SUMMED
                     ? line.size
                     : divisor_from(min64(wanted, ceil_div(rows, max64(1, shortest))), line.size);
    plan->makers[panel->operand] = makers;
    plan->routes[panel->operand] = choose_route(plan, machine, panel);
    if (panel->work == PIVOTED)
        plan->header_bytes = makers < line.size ? sweep_header_bytes(plan) : 0;
}

int64_t sweep_moving_bytes(const Plan *plan, int ranks)
{
    double longest = (double)max64(max64(plan->grid.m, plan->grid.n), plan->panel);
    return redistribute_bytes(ranks, longest * (double)(plan->panel * ELEMENTS[plan->type].size));
}

// Besides a multiply's workspace, a rank has its shares, three squares, and a product for panels.
static void count_memory(Plan *plan, const Machine *machine, const SweepShape *sweep)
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
    Arena routine = {0};
    product.b_comes_packed = false;
    if (sweep->arrange)
        sweep->arrange(sweep->data, &product, &routine);
    double own =
        (double)routine.used + workspace.own +
        rows * (double)(plan->panel * ELEMENTS[plan->type].size) +
        (double)(product_workspace_bytes(&product) + sweep_moving_bytes(plan, machine->ranks));
    plan->ring_bytes = machine->ranks_per_node * workspace.ring_share;
    plan->node_bytes = machine->ranks_per_node * own + plan->ring_bytes;
}

Plan sweep_plan(const Problem *problem, ElementType type, const Layout *target,
                const SweepShape *shape)
{
    const Machine *machine = problem->machine;
    const Settings *settings = &problem->settings;
    int64_t extent = shape->widening * shape->extent, depth = shape->widening * shape->columns;
    Plan plan = {.grid = {target->rows.extent, target->cols.extent, extent, target->rows.fast,
                          target->cols.fast, NO_DIM, .m_cycle = target->rows.cycle,
                          .n_cycle = target->cols.cycle},
                 .type = type,
                 .slots = machine->ranks > 2 ? MAX_SLOTS : 2,
                 .tail = 1};
    plan_apply_settings(&plan, settings, machine);
    plan.strassen = 0;
    plan.packed_panels = plan.packed && machine->same_kernel_everywhere;
    bool is_given = depth > 0 || settings->panel != AUTO;
    if (depth == 0)
        depth = min64(is_given ? settings->panel : best_depth(machine, &plan.grid, shape->panels),
                      machine->blocking.depth);
    for (;; depth = round_up(depth / 2, DEPTH_UNIT)) {
        plan.panel = plan.run = min64(depth, extent);
        plan.grid.k_cycles[OPERAND_A] = plan.grid.k_cycles[OPERAND_B] = (Cycle){plan.panel, 0};
        for (PanelKind kind = COLUMN_PANEL; kind < PANEL_KINDS; kind++)
            choose_makers(&plan, machine, &shape->panels[kind]);
        count_memory(&plan, machine, shape);
        plan.memory_load = plan.node_bytes / fmax(1, problem->memory);
        if (plan.memory_load <= 1 || depth <= DEPTH_UNIT || is_given)
            return plan;
    }
}
