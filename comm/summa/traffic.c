#include "comm/summa/traffic.h"

#include <math.h>

#include "kernels/matrix/integers.h"

// The bytes that a rank's line has of an operand, and those that the rank owns.
typedef struct {
    double line, own;
} Holding;

static Holding holding_of(const Plan *plan, Operand operand, int rank)
{
    const Layout *layout = &plan->layout;
    Position at = layout_position(layout, rank);
    double size = (double)ELEMENTS[plan->type].size;
    if (operand == OPERAND_C) {
        Part portion = layout_portion(layout, at);
        return (Holding){size * (double)portion.rows.extent * (double)portion.cols.extent,
                         size * (double)axis_count(portion.rows) *
                             (double)axis_count(portion.cols)};
    }
    Axis k = layout_k_axis(layout, operand, at);
    size *= (double)axis_count((operand == OPERAND_A ? layout_m_axis : layout_n_axis)(layout, at));
    return (Holding){size * (double)k.extent, size * (double)axis_count(k)};
}

static int node_of(const Site *site, int rank)
{
    return site->nodes ? site->nodes->team_of[rank] : rank / site->ranks_per_node;
}

// Every member needs every other's pieces. Each team takes those from other teams by MPI, once.
Movement traffic_movement(const Plan *plan, const Site *site, int *scratch)
{
    Movement movement = {0};
    for (int operand = 0; operand < OPERANDS && !plan->idle; operand++) {
        int *last_line_on_node = scratch;
        for (int rank = 0; rank < site->ranks; rank++)
            last_line_on_node[rank] = -1;
        for (int rank = 0; rank < site->ranks; rank++) {
            Line line = layout_line(&plan->layout, operand, rank);
            int teams = 0;
            if (line.me > 0 || line.size == 1)
                continue;
            for (int member = 0; member < line.size; member++) {
                int node = node_of(site, line_rank(line, member));
                teams += !plan->shared || operand == OPERAND_C || last_line_on_node[node] != rank;
                last_line_on_node[node] = rank;
            }
            double bytes = holding_of(plan, operand, rank).line;
            movement.by_mpi += bytes * (teams - 1);
            movement.by_shared_memory += bytes * (line.size - teams);
        }
    }
    return movement;
}

static int ranks_on_node(const Site *site, int node)
{
    return site->nodes ? teams_size(site->nodes, node)
                       : (int)min64(site->ranks_per_node,
                                    site->ranks - (int64_t)node * site->ranks_per_node);
}

static int rank_on_node(const Site *site, int node, int place)
{
    return site->nodes ? teams_member(site->nodes, node, place)
                       : node * site->ranks_per_node + place;
}

static bool leads_its_team(const Site *site, int node, int place, Line line)
{
    int rank = line_rank(line, line.me);
    if (!site->nodes)
        return line.me == 0 || place < line.stride;
    for (int earlier; place-- > 0 && (earlier = rank_on_node(site, node, place)) >= line.first;)
        if ((rank - earlier) % line.stride == 0)
            return false;
    return true;
}

static Flow flow_of(const Plan *plan, const Site *site, Operand operand, int node)
{
    int ranks = ranks_on_node(site, node);
    Flow flow = {0};
    for (int place = 0; place < ranks; place++) {
        int rank = rank_on_node(site, node, place);
        Holding holding = holding_of(plan, operand, rank);
        bool leads = leads_its_team(site, node, place, layout_line(&plan->layout, operand, rank));
        flow.lines += leads;
        flow.fetched += leads * holding.line - holding.own;
        flow.owned += holding.own;
    }
    flow.mates = (int)ceil_div(ranks, max64(1, flow.lines));
    // Without shared panels every rank fetches its own copy.
    flow.fetched *= plan->shared || operand == OPERAND_C ? 1 : flow.mates;
    return flow;
}

LinkLoad traffic_link_load(const Plan *plan, const Site *site, int sample)
{
    int nodes = site->nodes ? site->nodes->count : (int)ceil_div(site->ranks, site->ranks_per_node);
    int examined = (int)clamp64(sample / site->ranks_per_node, min64(nodes, 2), nodes);
    LinkLoad load = {0};
    for (int operand = 0; operand < OPERANDS; operand++) {
        int size = layout_line(&plan->layout, operand, 0).size;
        load.flows[operand] = (Flow){.lines = site->ranks / size, .mates = size};
    }
    for (int index = 0; index < examined && nodes > 1 && !plan->idle; index++) {
        int node = (int)((int64_t)index * (nodes - 1) / (examined - 1));
        Flow flows[OPERANDS];
        double bytes = 0;
        for (int operand = 0; operand < OPERANDS; operand++) {
            flows[operand] = flow_of(plan, site, operand, node);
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

// The memory-independent bound of Al Daas, Ballard, Grigori, Kumar and Rouse: the data that a
// rank must touch, less what it holds. Its three cases are a 1D, 2D and 3D split of the work.
double traffic_lower_bound(const Plan *plan)
{
    double m = (double)plan->layout.m, n = (double)plan->layout.n, k = (double)plan->layout.k;
    double small = fmin(m, fmin(n, k)), large = fmax(m, fmax(n, k));
    double middle = m + n + k - small - large, ranks = layout_ranks(&plan->layout);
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
