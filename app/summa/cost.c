#include "app/summa/cost.h"

#include <math.h>
#include <stdlib.h>

#include "app/summa/verify.h"
#include "comm/layer_sum.h"
#include "comm/spread.h"
#include "instrument/base/memory.h"
#include "instrument/base/statistics.h"
#include "kernels/integers.h"

// The program, its libraries, MPI's own buffers and the rounding to huge pages.
static const double BASE_BYTES = 26e6, SEQUENTIAL_BYTES = 12e6;
// One thread's copying into its own cache and into memory, and its reading of a packed panel.
static const double PACK_RATE = 20e9, COPY_RATE = 10e9, READ_RATE = 40e9;
// A micro-kernel call costs as much as this many more steps of k, for its update of C.
static const double CALL_DEPTH = 12;

static const Position FIRST = {0, 0, 0};

static double whole_bytes(const Plan *plan, Operand operand)
{
    Part whole = layout_whole(&plan->layout, operand);
    return (double)whole.rows.extent * (double)whole.cols.extent *
           (double)ELEMENTS[plan->type].size;
}

// How many ranks of a process row (for A) or column (for B) share a node, if nodes hold
// consecutive ranks.
static double team_size(const Plan *plan, const Site *site, Operand operand)
{
    const Layout *layout = &plan->layout;
    int64_t spacing = operand == OPERAND_A ? layout->rows : 1;
    return (double)clamp64(site->ranks_per_node / spacing, 1,
                           operand == OPERAND_A ? layout->cols : layout->rows);
}

MemoryCost cost_memory(const Plan *plan, const Site *site)
{
    const Layout *layout = &plan->layout;
    double whole_c = whole_bytes(plan, OPERAND_C);
    double inputs =
        whole_bytes(plan, OPERAND_A) + whole_bytes(plan, OPERAND_B) + plan->reads_c * whole_c;
    // Beyond this the exact arithmetic would overflow, and the answer is plain anyway.
    if ((inputs + whole_c) / site->ranks > 0x1p52) {
        double share = (inputs + !plan->reads_c * whole_c) / site->ranks;
        return (MemoryCost){share, share, share * site->ranks_per_node};
    }
    double parts = 0, rings = 0, rings_once = 0, own_c = 0;
    ProductSpec product = plan_product_spec(plan, &site->blocking, site->threads, FIRST);
    double buffers =
        (double)(product_workspace_bytes(&product) + layer_sum_bytes(layout, FIRST, plan->type));
    for (int operand = 0; operand < OPERANDS; operand++) {
        Part part = layout_part(layout, operand, 0);
        parts += own_c = (double)view_padded_rows(plan->type, axis_count(part.rows)) *
                         (double)axis_count(part.cols) * (double)ELEMENTS[plan->type].size *
                         (axis_count(part.rows) > 0);
    }
    for (int operand = OPERAND_A; operand <= OPERAND_B && !plan->idle; operand++) {
        PanelShape shape = plan_panel_shape(plan, &site->blocking, operand, FIRST);
        buffers += (double)panel_private_bytes(&shape);
        rings += (double)panel_ring_bytes(&shape);
        rings_once +=
            (double)panel_ring_bytes(&shape) / (plan->shared ? team_size(plan, site, operand) : 1);
    }
    buffers += plan->keeps_c * own_c + (plan->verify ? verify_bytes(layout) : 0);
    double other = BASE_BYTES + parts + buffers + rings;
    // A lone rank multiplies the root's copies where they are.
    bool copies = site->ranks > 1;
    double root = other + (plan->root_gathers && copies) * (whole_c + STAGING_BYTES);
    if (plan->root_populates && copies)
        root = fmax(root, BASE_BYTES + inputs + parts);
    if (plan->sequential)
        root = fmax(root, BASE_BYTES + inputs + whole_c) + SEQUENTIAL_BYTES;
    double node =
        root + (site->ranks_per_node - 1) * other - site->ranks_per_node * (rings - rings_once);
    return (MemoryCost){root, other, node};
}

bool cost_fits(const Plan *plan, const Site *site)
{
    MemoryCost memory = cost_memory(plan, site);
    return memory.node <= site->node_memory && memory.root <= site->rank_memory;
}

static double hops(double ranks)
{
    return ceil(log2(fmax(ranks, 1)));
}

// Adds what one operand's panels cost a rank, in its own time and in its node's link.
static void add_panels(TimeCost *time, const Plan *plan, const Site *site, Operand operand)
{
    PanelShape shape = plan_panel_shape(plan, &site->blocking, operand, FIRST);
    double element = (double)ELEMENTS[plan->type].size, steps = (double)plan_steps(plan, FIRST);
    double bytes = (double)shape.extent * (double)shape.k.extent * element;
    if (shape.k.owners == 1) {
        // A is packed block by block into cache. A B that meets few such blocks costs no more.
        double rows = (double)axis_count(layout_m_axis(&plan->layout, FIRST));
        bool in_cache = operand == OPERAND_A || rows * (double)site->blocking.depth * element <=
                                                    2.0 * (double)site->blocking.block_bytes;
        time->compute += bytes / (in_cache ? PACK_RATE : COPY_RATE) / site->threads;
        return;
    }
    double own = (double)axis_count(shape.k) / (double)shape.k.extent;
    double neighbours = team_size(plan, site, operand), from_afar = 1 - neighbours / shape.k.owners;
    // A plain piece is packed again by everyone, and B's has to be transposed on the way.
    double copies = own + panel_needs_interleaving(&shape) +
                    (shape.sliver == 0 ? (operand == OPERAND_B ? 1.5 : 0.5) : 0);
    time->compute += (copies * bytes / COPY_RATE + bytes / READ_RATE) / site->threads;
    // MPI moves data within a node on the rank's own core, so that cannot be hidden.
    if (!plan->shared)
        time->compute += bytes * (neighbours - 1) / shape.k.owners / site->within_node.bandwidth;
    time->compute += steps * site->within_node.latency * hops(neighbours);
    // The thread that drives MPI works on the product too, and the others take over its share.
    time->compute += bytes * from_afar * site->between_nodes.core_cost / site->threads;
    double receivers = site->ranks_per_node / (plan->shared ? neighbours : 1);
    time->network += receivers * bytes * from_afar / site->between_nodes.bandwidth +
                     steps * site->between_nodes.latency * hops(shape.k.owners / neighbours);
}

static double layer_sum_seconds(const Plan *plan, const Site *site, double tile_bytes)
{
    const Layout *layout = &plan->layout;
    double layers = layout->layers;
    double neighbours =
        (double)clamp64(site->ranks_per_node / (layout->rows * layout->cols), 1, layout->layers);
    if (layers == 1)
        return 0;
    return 3 * tile_bytes / COPY_RATE +
           tile_bytes * (neighbours - 1) / layers / site->within_node.bandwidth +
           site->ranks_per_node * tile_bytes * (1 - neighbours / layers) /
               site->between_nodes.bandwidth +
           hops(neighbours) * site->within_node.latency +
           hops(layers / neighbours) * site->between_nodes.latency;
}

TimeCost cost_time(const Plan *plan, const Site *site)
{
    const Layout *layout = &plan->layout;
    int64_t m = axis_count(layout_m_axis(layout, FIRST)),
            n = axis_count(layout_n_axis(layout, FIRST));
    int64_t k = layout_k_axis(layout, OPERAND_A, FIRST).extent;
    double tile_bytes = (double)m * (double)n * (double)ELEMENTS[plan->type].size;
    if (plan->idle)
        return (TimeCost){tile_bytes / COPY_RATE, 0,
                          tile_bytes / COPY_RATE + site->within_node.latency};
    bool by_blocks = !plan->merge && layout->rows * layout->cols > 1;
    double run = (double)min64(k, by_blocks ? min64(plan->panel, layout->kblock) : plan->panel);
    double flops =
        element_flops(plan->type, round_up(m, site->blocking.tile_rows << plan->strassen),
                      round_up(n, site->blocking.tile_cols), k) *
        pow(7.0 / 8, plan->strassen);
    TimeCost time = {.compute = flops / (site->flop_rate * site->threads) *
                                (1 + CALL_DEPTH / fmin(run, (double)site->blocking.depth))};
    // Strassen's first level moves the operands and C twice more, and each further level has 7
    // products, of 12 terms, on a quarter of the data.
    double touched = tile_bytes * (double)plan_steps(plan, FIRST) +
                     (double)(m + n) * (double)k * (double)ELEMENTS[plan->type].size;
    time.compute += (plan->strassen ? 2 * pow(2.5, plan->strassen - 1) : 0) * touched / COPY_RATE /
                    site->threads;
    add_panels(&time, plan, site, OPERAND_A);
    add_panels(&time, plan, site, OPERAND_B);
    time.total = time.compute + time.network;
    if (plan->slots > 1) {
        // Either the first panel or the last product has nothing to hide behind.
        double last_product = time.compute * run / (double)k;
        double first_panel = time.network / (double)plan_steps(plan, FIRST);
        // Of two ranks, each owns a block of every step, and does two of them during that wait.
        if (by_blocks && layout->rows * layout->cols == 2 && plan->panel > layout->kblock)
            first_panel = fmax(0, first_panel - 2 * last_product);
        time.total = fmax(time.compute + first_panel, time.network + last_product);
    }
    time.total += layer_sum_seconds(plan, site, tile_bytes);
    return time;
}

// Every member needs every other's pieces. Each team takes those from other teams by MPI, once.
static void add_group(Movement *movement, const Plan *plan, const Site *site, Operand operand,
                      int first_rank, int *last_group_on_node)
{
    PanelShape shape = plan_panel_shape(plan, &site->blocking, operand,
                                        layout_position(&plan->layout, first_rank));
    int members = shape.k.owners, teams = 0, spacing = operand == OPERAND_A ? plan->layout.rows : 1;
    int group = 2 * first_rank + (int)operand + 1;
    for (int member = 0, rank = first_rank; member < members; member++, rank += spacing) {
        int node = site->node_of ? site->node_of[rank] : rank / site->ranks_per_node;
        teams += !plan->shared || last_group_on_node[node] != group;
        last_group_on_node[node] = group;
    }
    double bytes =
        (double)shape.extent * (double)shape.k.extent * (double)ELEMENTS[plan->type].size;
    movement->by_mpi += bytes * (teams - 1);
    movement->by_shared_memory += bytes * (members - teams);
}

Movement cost_movement(const Plan *plan, const Site *site)
{
    Movement movement = {0};
    if (plan->idle)
        return movement;
    int *last_group_on_node = allocate((size_t)site->ranks, sizeof(int));
    for (int rank = 0; rank < site->ranks; rank++) {
        Position at = layout_position(&plan->layout, rank);
        if (at.col == 0 && plan->layout.cols > 1)
            add_group(&movement, plan, site, OPERAND_A, rank, last_group_on_node);
        if (at.row == 0 && plan->layout.rows > 1)
            add_group(&movement, plan, site, OPERAND_B, rank, last_group_on_node);
    }
    free(last_group_on_node);
    movement.by_mpi += whole_bytes(plan, OPERAND_C) * (plan->layout.layers - 1);
    return movement;
}

// The memory-independent bound of Al Daas, Ballard, Grigori, Kumar and Rouse: the data that a
// rank must touch, less what it holds. Its three cases are a 1D, 2D and 3D split of the work.
double cost_lower_bound(const Plan *plan)
{
    double sides[3] = {(double)plan->layout.m, (double)plan->layout.n, (double)plan->layout.k};
    sort_figures(sides, 3);
    double small = sides[0], middle = sides[1], large = sides[2],
           ranks = layout_ranks(&plan->layout);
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
