#include "comm/plan/traffic.h"

#include <math.h>

#include "kernels/matrix/integers.h"

Holding traffic_holding(const Plan *plan, Operand operand, int rank)
{
    const Grid *grid = &plan->grid;
    Position at = grid_position(grid, rank);
    double size = (double)ELEMENTS[plan->type].size;
    if (operand == OPERAND_C) {
        Part portion = grid_portion(grid, at);
        return (Holding){size * (double)portion.rows.extent * (double)portion.cols.extent,
                         size * (double)axis_count(portion.rows) *
                             (double)axis_count(portion.cols)};
    }
    Axis k = grid_k_axis(grid, operand, at);
    size *= (double)axis_count((operand == OPERAND_A ? grid_m_axis : grid_n_axis)(grid, at));
    return (Holding){size * (double)k.extent, size * (double)axis_count(k)};
}

static int ranks_on_node(const Machine *machine, int node)
{
    return machine->nodes ? groups_size(machine->nodes, node)
                          : (int)min64(machine->ranks_per_node,
                                       machine->ranks - (int64_t)node * machine->ranks_per_node);
}

static int rank_on_node(const Machine *machine, int node, int place)
{
    return machine->nodes ? groups_member(machine->nodes, node, place)
                          : node * machine->ranks_per_node + place;
}

static bool leads_its_group(const Machine *machine, int node, int place, Line line)
{
    int rank = line_rank(line, line.me);
    if (!machine->nodes)
        return line.me == 0 || place < line.stride;
    for (int earlier; place-- > 0 && (earlier = rank_on_node(machine, node, place)) >= line.first;)
        if ((rank - earlier) % line.stride == 0)
            return false;
    return true;
}

static Flow flow_of(const Plan *plan, const Machine *machine, Operand operand, int node)
{
    int ranks = ranks_on_node(machine, node);
    Flow flow = {0};
    for (int place = 0; place < ranks; place++) {
        int rank = rank_on_node(machine, node, place);
        Holding holding = traffic_holding(plan, operand, rank);
        bool leads = leads_its_group(machine, node, place, grid_line(&plan->grid, operand, rank));
        flow.lines += leads;
        flow.fetched += leads * holding.line - holding.own;
        flow.owned += holding.own;
    }
    flow.group_size = (int)ceil_div(ranks, max64(1, flow.lines));
    // Without shared panels every rank fetches its own copy.
    flow.fetched *= plan->shared || operand == OPERAND_C ? 1 : flow.group_size;
    return flow;
}

LinkLoad traffic_link_load(const Plan *plan, const Machine *machine, int sample)
{
    int nodes = machine->nodes ? machine->nodes->count
                               : (int)ceil_div(machine->ranks, machine->ranks_per_node);
    int examined = (int)clamp64(sample / machine->ranks_per_node, min64(nodes, 2), nodes);
    LinkLoad load = {0};
    for (int operand = 0; operand < OPERANDS; operand++) {
        int size = grid_line(&plan->grid, operand, 0).size;
        load.flows[operand] = (Flow){.lines = machine->ranks / size, .group_size = size};
    }
    for (int index = 0; index < examined && nodes > 1 && !plan->idle; index++) {
        int node = (int)((int64_t)index * (nodes - 1) / (examined - 1));
        Flow flows[OPERANDS];
        double bytes = 0;
        for (int operand = 0; operand < OPERANDS; operand++) {
            flows[operand] = flow_of(plan, machine, operand, node);
            bytes += flows[operand].fetched;
        }
        for (int operand = 0; operand < OPERANDS; operand++) {
            double owned = fmax(flows[operand].owned, load.flows[operand].owned);
            if (bytes > load.bytes || index == 0)
                load.flows[operand] = flows[operand];
            load.flows[operand].owned = owned;
        }
        load.bytes = fmax(load.bytes, bytes);
    }
    return load;
}
