#include "comm/summa/cost.h"

#include <math.h>

#include "comm/ranks/probe.h"
#include "kernels/matrix/integers.h"

// One thread's copying into its own cache, and its reading of a packed panel.
static const double PACK_RATE = 20e9, READ_RATE = 40e9;
// A micro-kernel call costs as much as this many more steps of k, for its update of C.
static const double CALL_DEPTH = 12;
// The share of a message's latency that occupies the core at each end.
static const double MESSAGE_OVERHEAD = 0.25;
// Flows between several pairs of nodes get in each other's way, and end at different times.
static const double CONTENTION = 1.12;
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
    return axis_count(layout_m_axis(&plan->layout, FIRST));
}

static int64_t cols_of(const Plan *plan)
{
    return axis_count(layout_n_axis(&plan->layout, FIRST));
}

static double tile_bytes(const Plan *plan)
{
    return (double)rows_of(plan) * (double)cols_of(plan) * element_bytes(plan);
}

// How much of k one product takes.
static double run_of(const Plan *plan)
{
    int64_t k = max64(1, layout_k_axis(&plan->layout, OPERAND_A, FIRST).extent);
    return (double)min64(k, plan->merge ? plan->panel : min64(plan->panel, plan->run));
}

static double bands_of(const Plan *plan)
{
    return (double)max64(1, ceil_div(plan_banded_extent(plan, FIRST), plan->band));
}

Workspace cost_workspace(const Plan *plan, const Site *site)
{
    ProductSpec product = plan_product_spec(plan, &site->blocking, site->threads, FIRST);
    Workspace workspace = {.own = (double)product_workspace_bytes(&product)};
    if (plan->layout.layers > 1 && !plan->idle) {
        SumShape sum = plan_sum_shape(plan, FIRST);
        workspace.own += (double)layer_sum_bytes(&sum);
    }
    for (int operand = OPERAND_A; operand <= OPERAND_B && !plan->idle; operand++) {
        PanelShape shape = plan_panel_shape(plan, &site->blocking, operand, FIRST);
        Line line = layout_line(&plan->layout, operand, 0);
        int64_t mates =
            plan->shared ? clamp64(site->ranks_per_node / line.stride, 1, line.size) : 1;
        workspace.own += (double)panel_private_bytes(&shape);
        workspace.rings += (double)panel_ring_bytes(&shape);
        workspace.ring_share += (double)panel_ring_bytes(&shape) / (double)mates;
    }
    return workspace;
}

static int team_size(const Plan *plan, const LinkLoad *load, Operand operand)
{
    return plan->shared || operand == OPERAND_C ? load->flows[operand].mates : 1;
}

int cost_teams(const Plan *plan, const LinkLoad *load, Operand operand)
{
    return (int)ceil_div(layout_line(&plan->layout, operand, 0).size,
                         team_size(plan, load, operand));
}

static const Link *link_of(const Site *site, const LinkLoad *load, Operand operand)
{
    return load->flows[operand].fetched > 0 ? &site->between_nodes : &site->within_node;
}

// An operand moves in waves, a step of panels or a band of the sum, and each has parcels for some
// of the teams.
typedef struct {
    double count, parcels, parcel_bytes;
    double in_flight;
} Waves;

static Waves waves_of(const Plan *plan, const Site *site, const LinkLoad *load, Operand operand)
{
    double teams = cost_teams(plan, load, operand), mates = team_size(plan, load, operand);
    if (operand == OPERAND_C) {
        Part portion = layout_portion(&plan->layout, FIRST);
        Axis dealt = plan->layout.deals_rows ? portion.rows : portion.cols;
        double owners = (double)clamp64(ceil_div(dealt.extent, dealt.block), 1, dealt.owners);
        return (Waves){bands_of(plan), fmin(teams, owners),
                       tile_bytes(plan) / bands_of(plan) / owners, 1};
    }
    PanelShape shape = plan_panel_shape(plan, &site->blocking, operand, FIRST);
    double depth = (double)min64(shape.panel, shape.k.extent), steps = (double)panel_steps(&shape);
    double parcels = fmin(teams, fmax(1, ceil(depth / (double)shape.k.block) / mates));
    // One of the slots is being multiplied.
    return (Waves){steps, parcels,
                   (double)shape.extent * depth * element_bytes(plan) / ceil(parcels),
                   steps <= shape.slots ? steps : fmax(1, shape.slots - 1)};
}

int64_t cost_chunk(const Plan *plan, const Site *site, const LinkLoad *load, Operand operand,
                   int fanout)
{
    enum { SMALLEST = 32 << 10, LARGEST = 1 << 20, SUM_ROUND = 1 << 20 };
    const Link *link = link_of(site, load, operand);
    if (link->bandwidth < SLOW_BYTES_PER_SECOND)
        return EAGER_BYTES;
    int forwards = tree_depth(cost_teams(plan, load, operand), fanout) - 1;
    // Each further chunk costs a latency, and each forwarding the time of one chunk.
    double balanced = forwards > 0 ? sqrt(waves_of(plan, site, load, operand).parcel_bytes *
                                          link->latency * link->bandwidth / forwards)
                                   : LARGEST;
    int64_t largest = operand == OPERAND_C ? SUM_ROUND / plan->layout.layers : LARGEST;
    return max64(SMALLEST, (int64_t)fmin(balanced, (double)largest));
}

// What moving one operand takes: of its node's link, before anything flows, and of a core.
typedef struct {
    double link, start, core, messages;
    double lump; // the depth of k that arrives together, as several owners share the link
} Passage;

static Passage passage_of(const Plan *plan, const Site *site, const LinkLoad *load, Operand operand,
                          double product_seconds)
{
    const Flow *flow = &load->flows[operand];
    const Link *link = link_of(site, load, operand);
    Route route = plan->routes[operand];
    Waves waves = waves_of(plan, site, load, operand);
    int teams = cost_teams(plan, load, operand), hops = tree_depth(teams, route.fanout);
    if (teams == 1 || waves.count == 0)
        return (Passage){0};
    // With parcels of few teams in flight, those that send to several carry more than their share.
    double busy = fmin(1, waves.parcels * waves.in_flight / teams);
    double bytes = hops == 1 ? fmax(flow->fetched / busy, flow->owned * (teams - 1))
                             : flow->fetched * (route.fanout - (route.fanout - 1) * busy);
    double chunks = ceil(waves.parcel_bytes / (double)route.chunk);
    double hop = link->latency + (1 - busy) * waves.parcel_bytes / fmax(chunks, 1) * flow->lines *
                                     route.fanout / link->bandwidth;
    // A rank that computes forwards only when it polls.
    double neglect = fmin((hops - 1) * 0.5 * FLOPS_BETWEEN_POLLS / site->flop_rate,
                          product_seconds * waves.in_flight / waves.count);
    Passage passage = {.start = link->latency + (hops - 1) * hop + neglect,
                       .messages = waves.count * ceil(waves.parcels) * chunks};
    if (operand == OPERAND_C) {
        SumShape sum = plan_sum_shape(plan, FIRST);
        passage.messages = (double)layer_sum_messages(&sum);
    } else if (flow->fetched > 0) {
        Axis k = layout_k_axis(&plan->layout, operand, FIRST);
        passage.lump = fmin((double)k.block * k.owners, (double)(plan->slots * plan->panel));
    }
    bytes *= site->ranks > 2 * site->ranks_per_node ? CONTENTION : 1;
    passage.link = fmax(flow->fetched > 0 ? bytes / link->bandwidth : 0,
                        waves.count / waves.in_flight * hops * link->latency);
    // The thread that drives MPI works on the product too, and the others take over its share.
    passage.core = (2 * passage.messages * MESSAGE_OVERHEAD * link->latency +
                    flow->fetched / flow->lines * link->core_cost) /
                   site->threads;
    return passage;
}

static double depth_of_tail(const Plan *plan)
{
    return (double)min64(plan->tail * plan->panel,
                         layout_k_axis(&plan->layout, OPERAND_A, FIRST).extent);
}

// A rank's own time for packing and reading one operand's panels.
static double panel_seconds(const Plan *plan, const Site *site, const LinkLoad *load,
                            Operand operand)
{
    PanelShape shape = plan_panel_shape(plan, &site->blocking, operand, FIRST);
    double column = (double)shape.extent * element_bytes(plan);
    double bytes = column * (double)shape.k.extent, mates = load->flows[operand].mates;
    // Each band reads all of the operand that is not cut into bands.
    double again = (operand == OPERAND_A) == plan->layout.deals_rows
                       ? (bands_of(plan) - 1) * column * depth_of_tail(plan)
                       : 0;
    if (shape.k.owners == 1) {
        // A is packed block by block into cache. A B that meets few such blocks costs no more.
        bool in_cache = operand == OPERAND_A ||
                        (double)(rows_of(plan) * site->blocking.depth) * element_bytes(plan) <=
                            2.0 * (double)site->blocking.block_bytes;
        double restarts = operand == OPERAND_B && rows_of(plan) <= THIN_SIDE &&
                                  run_of(plan) < (double)shape.k.extent
                              ? (double)shape.extent * (double)shape.k.extent / run_of(plan)
                              : 0;
        return ((bytes + again) / (in_cache ? PACK_RATE : COPY_RATE) +
                restarts * SECONDS_PER_RESTART) /
               site->threads;
    }
    // A plain piece is packed again by everyone, and B's has to be transposed on the way.
    double copies = (double)axis_count(shape.k) / (double)max64(1, shape.k.extent) +
                    panel_needs_interleaving(&shape) +
                    (shape.sliver == 0 ? (operand == OPERAND_B ? 1.5 : 0.5) : 0);
    double seconds = (copies * bytes / COPY_RATE + (bytes + again) / READ_RATE) / site->threads +
                     (double)panel_steps(&shape) * site->within_node.latency * ceil(log2(mates));
    if (panel_needs_interleaving(&shape) && shape.sliver > 0)
        seconds += SECONDS_PER_COPY * (double)ceil_div(shape.extent, shape.sliver) *
                   (double)ceil_div(shape.k.extent, shape.k.block);
    // MPI moves data within a node on the rank's own core, so that cannot be hidden.
    return seconds +
           !plan->shared * bytes * (mates - 1) / shape.k.owners / site->within_node.bandwidth;
}

// A rank's own time for adding up layers, and for passing terms to others on its node.
static double sum_seconds(const Plan *plan, const Site *site, const LinkLoad *load)
{
    double mates = load->flows[OPERAND_C].mates;
    if (plan->layout.layers == 1)
        return 0;
    return tile_bytes(plan) * (2 / COPY_RATE + (mates - 1) / mates / site->within_node.bandwidth) +
           (mates - 1) * site->within_node.latency;
}

static double product_seconds(const Plan *plan, const Site *site, double run)
{
    int64_t m = rows_of(plan), n = cols_of(plan);
    int64_t k = layout_k_axis(&plan->layout, OPERAND_A, FIRST).extent;
    double flops =
        element_flops(plan->type, round_up(m, site->blocking.tile_rows << plan->strassen),
                      round_up(n, site->blocking.tile_cols), k) *
        pow(7.0 / 8, plan->strassen);
    // Strassen's first level moves the operands and C twice more, and each further level has 7
    // products, of 12 terms, on a quarter of the data.
    double touched = tile_bytes(plan) * (double)plan_steps(plan, FIRST) +
                     (double)(m + n) * (double)k * element_bytes(plan);
    return (flops / site->flop_rate * (1 + CALL_DEPTH / fmin(run, (double)site->blocking.depth)) +
            (plan->strassen ? 2 * pow(2.5, plan->strassen - 1) : 0) * touched / COPY_RATE) /
           site->threads;
}

TimeCost cost_time(const Plan *plan, const Site *site, const LinkLoad *load)
{
    if (plan->idle) {
        double scaling = tile_bytes(plan) / COPY_RATE;
        return (TimeCost){.compute = scaling, .total = scaling + site->within_node.latency};
    }
    double k = (double)max64(1, layout_k_axis(&plan->layout, OPERAND_A, FIRST).extent);
    double run = run_of(plan);
    double products = product_seconds(plan, site, run), bands = bands_of(plan);
    Passage a = passage_of(plan, site, load, OPERAND_A, products);
    Passage b = passage_of(plan, site, load, OPERAND_B, products);
    Passage c = passage_of(plan, site, load, OPERAND_C, products * depth_of_tail(plan) / k);
    double work = products + a.core + b.core + panel_seconds(plan, site, load, OPERAND_A) +
                  panel_seconds(plan, site, load, OPERAND_B);
    double adding = sum_seconds(plan, site, load) + c.core;
    double panels = a.link + b.link, start = fmax(a.start, b.start);
    // What comes first cannot be multiplied before it is there, nor the last before the links are
    // done. A rank on a line of its own can start each step on its own block.
    double lump = fmin(k, fmax(run, fmax(a.lump, b.lump)));
    bool one_line = plan->layout.rows == 1 || plan->layout.cols == 1;
    double own = one_line && lump > run && (double)plan->panel >= lump ? run : 0;
    double first_run = fmax(0, panels * lump - work * own) / k, last_run = work * (lump - own) / k;
    double by_cores = start + work + (plan->slots > 1 ? first_run : panels);
    double by_links = start + panels + last_run / bands;
    double first_band = fmax(by_cores - work * depth_of_tail(plan) / k * (1 - 1 / bands), by_links);
    double last_band = fmax(by_cores, first_band + last_run * (1 - 1 / bands));
    return (TimeCost){.compute = work + adding,
                      .network = start + panels + c.start + c.link,
                      .total = c.start + fmax(first_band + c.link + adding / bands,
                                              last_band + adding + c.link / bands),
                      .messages = a.messages + b.messages + c.messages};
}
