// docs/architecture.md derives the model, under "The cost model".
#include "comm/plan/cost.h"

#include <math.h>

#include "comm/layout/redistribute.h"
#include "kernels/matrix/integers.h"

// Interleaving copies each block of each sliver by itself.
static const double SECONDS_PER_COPY = 5e-9;
// A thin product waits for memory, and longer each time that it turns to another column of B.
static const double SECONDS_PER_RESTART = 5e-8;

static const Position FIRST = {0, 0, 0};

static double element_bytes(const Plan *plan)
{
    return (double)ELEMENTS[plan->type].size;
}

static int64_t rows_of(const Plan *plan)
{
    return axis_count(grid_m_axis(&plan->grid, FIRST));
}

static int64_t cols_of(const Plan *plan)
{
    return axis_count(grid_n_axis(&plan->grid, FIRST));
}

static double local_c_bytes(const Plan *plan)
{
    return (double)rows_of(plan) * (double)cols_of(plan) * element_bytes(plan);
}

// How much of k one product takes.
static double run_of(const Plan *plan)
{
    int64_t k = max64(1, grid_k_axis(&plan->grid, OPERAND_A, FIRST).extent);
    return (double)min64(k, plan->merge ? plan->panel : min64(plan->panel, plan->run));
}

static double bands_of(const Plan *plan)
{
    return (double)max64(1, ceil_div(plan_banded_extent(plan, FIRST), plan->band));
}

// Rank 0's part of an operand, if the plan redistributes that operand.
static double moved_bytes(const Plan *plan, Operand operand)
{
    if (!plan->moves[operand])
        return 0;
    Layout layout = grid_layout(&plan->grid, operand);
    Part part = layout_part(&layout, 0);
    return (double)axis_count(part.rows) * (double)axis_count(part.cols) * element_bytes(plan);
}

Workspace cost_workspace(const Plan *plan, const Machine *machine)
{
    // The columns of a copy are padded by up to an eighth.
    static const double PADDING = 1.125;
    ProductSpec product = plan_product_spec(plan, &machine->blocking, machine->threads, FIRST);
    Workspace workspace = {.own = (double)product_workspace_bytes(&product)};
    if (plan->grid.layers.size > 1 && !plan->idle) {
        SumShape sum = plan_sum_shape(plan, FIRST);
        workspace.own += (double)layer_sum_bytes(&sum);
    }
    for (int operand = OPERAND_A; operand <= OPERAND_B && !plan->idle; operand++) {
        PanelShape shape = plan_panel_shape(plan, &machine->blocking, operand, FIRST);
        Line line = grid_line(&plan->grid, operand, 0);
        int64_t group_size =
            plan->shared ? ranks_together(machine, (GridDim){line.size, line.stride}) : 1;
        workspace.own += group_size < line.size ? (double)panel_private_bytes(&shape) : 0;
        workspace.rings += (double)panel_ring_bytes(&shape);
        workspace.ring_share += (double)panel_ring_bytes(&shape) / (double)group_size;
    }
    double largest = 0;
    for (int operand = 0; operand < OPERANDS; operand++) {
        workspace.own += PADDING * moved_bytes(plan, operand);
        largest = fmax(largest, moved_bytes(plan, operand));
    }
    workspace.own += largest > 0 ? (double)redistribute_bytes(machine->ranks, 2 * largest) : 0;
    return workspace;
}

static int ranks_in_group(const Plan *plan, const LinkLoad *load, Operand operand)
{
    return plan->shared || operand == OPERAND_C ? load->flows[operand].group_size : 1;
}

int cost_groups(const Plan *plan, const LinkLoad *load, Operand operand)
{
    return (int)ceil_div(grid_line(&plan->grid, operand, 0).size,
                         ranks_in_group(plan, load, operand));
}

static const Link *link_of(const Machine *machine, const LinkLoad *load, Operand operand)
{
    return load->flows[operand].fetched > 0 ? &machine->between_nodes : &machine->within_node;
}

// An operand moves in rounds: A and B a panel at a time, and the sum of C a band at a time. A round
// has one transfer from each group that owns part of it.
typedef struct {
    double count, transfers, transfer_bytes; // transfers in a round
    double in_flight;                        // rounds
} Rounds;

static Rounds rounds_of(const Plan *plan, const Machine *machine, const LinkLoad *load,
                        Operand operand)
{
    double groups = cost_groups(plan, load, operand),
           group_size = ranks_in_group(plan, load, operand);
    if (operand == OPERAND_C) {
        Part portion = grid_portion(&plan->grid, FIRST);
        Axis scattered = plan->grid.scatters_rows ? portion.rows : portion.cols;
        double owners =
            (double)clamp64(ceil_div(scattered.extent, scattered.block), 1, scattered.owners);
        return (Rounds){bands_of(plan), fmin(groups, owners),
                        local_c_bytes(plan) / bands_of(plan) / owners, 1};
    }
    PanelShape shape = plan_panel_shape(plan, &machine->blocking, operand, FIRST);
    double depth = (double)min64(shape.panel, shape.k.extent), steps = (double)panel_steps(&shape);
    double transfers = fmin(groups, fmax(1, ceil(depth / (double)shape.k.block) / group_size));
    // One of the slots is being multiplied.
    return (Rounds){steps, transfers,
                    (double)shape.extent * depth * element_bytes(plan) / ceil(transfers),
                    steps <= shape.slots ? steps : fmax(1, shape.slots - 1)};
}

Route cost_route(const Plan *plan, const Machine *machine, const LinkLoad *load, Operand operand,
                 int fanout)
{
    enum { SMALLEST = 32 << 10, LARGEST = 1 << 20, SUM_ROUND = 1 << 20 };
    const Link *link = link_of(machine, load, operand);
    if (link->bandwidth < SLOW_BYTES_PER_SECOND)
        return (Route){fanout, .chunk = EAGER_BYTES};
    int forwards = tree_depth(cost_groups(plan, load, operand), fanout) - 1;
    // Each further chunk costs a latency, and each forwarding the time of one chunk.
    double balanced = forwards > 0 ? sqrt(rounds_of(plan, machine, load, operand).transfer_bytes *
                                          link->latency * link->bandwidth / forwards)
                                   : LARGEST;
    int64_t largest = operand == OPERAND_C ? SUM_ROUND / plan->grid.layers.size : LARGEST;
    return (Route){fanout, .chunk = max64(SMALLEST, (int64_t)fmin(balanced, (double)largest))};
}

// What it takes to broadcast A or B, or to sum C.
typedef struct {
    double link;  // seconds for which the busiest node's link carries it
    double start; // seconds until the first bytes reach the farthest group
    double core;  // seconds that a rank spends on the messages
    double messages;
    double arrival_depth; // the depth of k that arrives together, as several owners share the link
} TransferCost;

static TransferCost transfer_cost(const Plan *plan, const Machine *machine, const LinkLoad *load,
                                  Operand operand, double product_seconds)
{
    const Flow *flow = &load->flows[operand];
    const Link *link = link_of(machine, load, operand);
    Route route = plan->routes[operand];
    Rounds rounds = rounds_of(plan, machine, load, operand);
    int groups = cost_groups(plan, load, operand), hops = tree_depth(groups, route.fanout);
    if (groups == 1 || rounds.count == 0)
        return (TransferCost){0};
    // `busy` is the share of the groups that send at one time. When it is small, each sender's link
    // carries more than an even share.
    double busy = fmin(1, rounds.transfers * rounds.in_flight / groups);
    double bytes = hops == 1 ? fmax(flow->fetched / busy, flow->owned * (groups - 1))
                             : flow->fetched * (route.fanout - (route.fanout - 1) * busy);
    double chunks = ceil(rounds.transfer_bytes / (double)route.chunk);
    double hop = link->latency + (1 - busy) * rounds.transfer_bytes / fmax(chunks, 1) *
                                     flow->lines * route.fanout / link->bandwidth;
    // A rank that computes forwards only when it polls.
    double poll_delay = fmin((hops - 1) * 0.5 * FLOPS_BETWEEN_POLLS / machine->flop_rate,
                             product_seconds * rounds.in_flight / rounds.count);
    TransferCost cost = {.start = link->latency + (hops - 1) * hop + poll_delay,
                         .messages = rounds.count * ceil(rounds.transfers) * chunks};
    if (operand == OPERAND_C) {
        SumShape sum = plan_sum_shape(plan, FIRST);
        cost.messages = (double)layer_sum_messages(&sum);
    } else if (flow->fetched > 0) {
        Axis k = grid_k_axis(&plan->grid, operand, FIRST);
        cost.arrival_depth = fmin((double)k.block * k.owners, (double)(plan->slots * plan->panel));
    }
    bytes *= machine->ranks > 2 * machine->ranks_per_node ? CONTENTION : 1;
    cost.link = fmax(flow->fetched > 0 ? bytes / link->bandwidth : 0,
                     rounds.count / rounds.in_flight * hops * link->latency);
    // The thread that drives MPI works on the product too, and the others take over its share.
    cost.core = (2 * cost.messages * MESSAGE_OVERHEAD * link->latency +
                 flow->fetched / flow->lines * link->core_cost) /
                machine->threads;
    return cost;
}

static double depth_of_tail(const Plan *plan)
{
    return (double)min64(plan->tail * plan->panel,
                         grid_k_axis(&plan->grid, OPERAND_A, FIRST).extent);
}

// A rank's own time for packing and reading one operand's panels.
static double panel_seconds(const Plan *plan, const Machine *machine, const LinkLoad *load,
                            Operand operand)
{
    PanelShape shape = plan_panel_shape(plan, &machine->blocking, operand, FIRST);
    double column = (double)shape.extent * element_bytes(plan);
    double bytes = column * (double)shape.k.extent, group_size = load->flows[operand].group_size;
    // Each band reads all of the operand that is not cut into bands.
    double again = (operand == OPERAND_A) == plan->grid.scatters_rows
                       ? (bands_of(plan) - 1) * column * depth_of_tail(plan)
                       : 0;
    if (shape.k.owners == 1) {
        // A is packed block by block into cache. A B that meets few such blocks at a time costs no
        // more.
        int64_t rows = again > 0 ? plan->band : rows_of(plan);
        bool in_cache = operand == OPERAND_A ||
                        (double)(rows * machine->blocking.depth) * element_bytes(plan) <=
                            2.0 * (double)machine->blocking.block_bytes;
        double restarts = operand == OPERAND_B && rows_of(plan) <= THIN_SIDE &&
                                  run_of(plan) < (double)shape.k.extent
                              ? (double)shape.extent * (double)shape.k.extent / run_of(plan)
                              : 0;
        return ((bytes + again) / (in_cache ? PACK_RATE : COPY_RATE) +
                restarts * SECONDS_PER_RESTART) /
               machine->threads;
    }
    bool interleaves = panel_needs_interleaving(&shape) && cost_groups(plan, load, operand) > 1;
    // A plain piece is packed again by everyone, and B's has to be transposed on the way.
    double copies = (double)axis_count(shape.k) / (double)max64(1, shape.k.extent) + interleaves +
                    (shape.sliver == 0 ? (operand == OPERAND_B ? 1.5 : 0.5) : 0);
    double seconds =
        (copies * bytes / COPY_RATE + (bytes + again) / READ_RATE) / machine->threads +
        (double)panel_steps(&shape) * machine->within_node.latency * ceil(log2(group_size));
    if (interleaves && shape.sliver > 0)
        seconds += SECONDS_PER_COPY * (double)ceil_div(shape.extent, shape.sliver) *
                   (double)ceil_div(shape.k.extent, shape.k.block) / machine->threads;
    // MPI moves data within a node on the rank's own core, so that cannot be hidden.
    return seconds + !plan->shared * bytes * (group_size - 1) / shape.k.owners /
                         machine->within_node.bandwidth;
}

// A rank's own time for adding up layers, and for passing terms to others on its node.
static double sum_seconds(const Plan *plan, const Machine *machine, const LinkLoad *load)
{
    double group_size = load->flows[OPERAND_C].group_size;
    if (plan->grid.layers.size == 1)
        return 0;
    return local_c_bytes(plan) *
               (2 / COPY_RATE + (group_size - 1) / group_size / machine->within_node.bandwidth) +
           (group_size - 1) * machine->within_node.latency;
}

static double product_seconds(const Plan *plan, const Machine *machine, double run)
{
    int64_t m = rows_of(plan), n = cols_of(plan);
    int64_t k = grid_k_axis(&plan->grid, OPERAND_A, FIRST).extent;
    double flops =
        element_flops(plan->type, round_up(m, machine->blocking.tile_rows << plan->strassen),
                      round_up(n, machine->blocking.tile_cols), k) *
        pow(7.0 / 8, plan->strassen) * (1 - plan->skipped);
    // Strassen's first level moves the operands and C twice more, and each further level has 7
    // products, of 12 terms, on a quarter of the data.
    double touched = local_c_bytes(plan) * (double)plan_steps(plan, FIRST) +
                     (double)(m + n) * (double)k * element_bytes(plan);
    return (flops / machine->flop_rate *
                (1 + CALL_DEPTH / fmin(run, (double)machine->blocking.depth)) +
            (plan->strassen ? 2 * pow(2.5, plan->strassen - 1) : 0) * touched / COPY_RATE) /
           machine->threads;
}

// Nearly every entry of a redistributed matrix changes ranks, and no product hides that.
double cost_moving(const Machine *machine, double bytes)
{
    double ranks = machine->ranks, on_node = machine->ranks_per_node;
    const Link *farthest = ranks > on_node ? &machine->between_nodes : &machine->within_node;
    double per_byte = (2 - 1 / ranks) / MOVE_RATE +
                      (on_node - 1) / ranks / machine->within_node.bandwidth +
                      on_node * (1 - on_node / ranks) / machine->between_nodes.bandwidth;
    return bytes > 0 ? bytes * per_byte + ranks * farthest->latency : 0;
}

TimeCost cost_time(const Plan *plan, const Machine *machine, const LinkLoad *load)
{
    if (plan->idle) {
        double scaling = local_c_bytes(plan) / COPY_RATE;
        return (TimeCost){.compute = scaling, .total = scaling + machine->within_node.latency};
    }
    double k = (double)max64(1, grid_k_axis(&plan->grid, OPERAND_A, FIRST).extent);
    double run = run_of(plan);
    double products = product_seconds(plan, machine, run), bands = bands_of(plan);
    TransferCost a = transfer_cost(plan, machine, load, OPERAND_A, products);
    TransferCost b = transfer_cost(plan, machine, load, OPERAND_B, products);
    TransferCost c =
        transfer_cost(plan, machine, load, OPERAND_C, products * depth_of_tail(plan) / k);
    double work = products + a.core + b.core + panel_seconds(plan, machine, load, OPERAND_A) +
                  panel_seconds(plan, machine, load, OPERAND_B);
    double adding = sum_seconds(plan, machine, load) + c.core;
    double panels = a.link + b.link, start = fmax(a.start, b.start);
    // Products cannot start until the first panels have arrived, and the last panels still have to
    // be multiplied when the links are done. When only one operand travels, a rank can start each
    // step on the block that it owns.
    double arrival_depth = fmin(k, fmax(run, fmax(a.arrival_depth, b.arrival_depth)));
    bool one_line = plan->grid.rows.size == 1 || plan->grid.cols.size == 1;
    double own = one_line && arrival_depth > run && (double)plan->panel >= arrival_depth ? run : 0;
    double first_run = fmax(0, panels * arrival_depth - work * own) / k,
           last_run = work * (arrival_depth - own) / k;
    // When the last product would end if the cores set the pace, and if the links did.
    double by_cores = start + work + (plan->slots > 1 ? first_run : panels);
    double by_links = start + panels + last_run / bands;
    // When the first and the last band of the product are ready to be summed.
    double first_band = fmax(by_cores - work * depth_of_tail(plan) / k * (1 - 1 / bands), by_links);
    double last_band = fmax(by_cores, first_band + last_run * (1 - 1 / bands));
    double moving = 0;
    for (int operand = 0; operand < OPERANDS; operand++)
        moving += cost_moving(machine, moved_bytes(plan, operand));
    return (TimeCost){
        .compute = work + adding,
        .network = start + panels + c.start + c.link,
        .total = moving + c.start +
                 fmax(first_band + c.link + adding / bands, last_band + adding + c.link / bands),
        .messages = a.messages + b.messages + c.messages};
}
