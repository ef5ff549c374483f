#include "comm/summa/schedule.h"

#include <math.h>

#include "comm/panels/ring.h"
#include "kernels/matrix/integers.h"

// Runs of k shorter than SHORTEST_RUN keep the micro-kernel from its rate.
enum { LARGEST_BLOCK = 256, SHORTEST_RUN = 100, BLOCKS_OVER_A_NETWORK = 8 };

static const Position FIRST = {0, 0, 0};

static bool is_balanced(int64_t extent, int64_t block, int64_t owners, double tolerance)
{
    return (double)axis_count(axis_first(extent, block, (int)owners)) <=
           (double)ceil_div(extent, owners) * (1 + tolerance);
}

// The local product does not see the block, so take the largest that shares the work evenly. The
// layers' shares of C matter only to the links.
static int64_t balanced_block(const Layout *layout, bool networked)
{
    int64_t block = LARGEST_BLOCK;
    int64_t dealt = layout->deals_rows ? layout->m : layout->n;
    int64_t takers = (int64_t)layout->layers * (layout->deals_rows ? layout->rows : layout->cols);
    while (block > 1 && !(is_balanced(layout->m, block, layout->rows, 0.002) &&
                          is_balanced(layout->n, block, layout->cols, 0.002) &&
                          is_balanced(dealt, block, takers, networked ? 0.02 : 0.25)))
        block--;
    return block;
}

// Equal blocks of at most `depth`, as many for each owner if they are long enough.
static int64_t balanced_kblock(int64_t k, int64_t depth, int64_t owners, int64_t fewest)
{
    int64_t blocks = ceil_div(k, depth), shortest = min64(depth, SHORTEST_RUN);
    // Splitting a single block would double the passes over C, only to share a little packing.
    if (blocks == 1 && fewest == 1)
        return k;
    for (int64_t wanted = round_up(max64(blocks, fewest), owners); wanted > blocks;
         wanted -= owners)
        if (k / wanted >= shortest)
            return ceil_div(k, wanted);
    return ceil_div(k, blocks);
}

// Panels in flight may add about a tenth to a rank's share of the matrices.
static bool ring_is_affordable(const Plan *plan, const Site *site)
{
    const Layout aligned = layout_aligned(plan->layout), *layout = &aligned;
    double m = (double)layout->m, n = (double)layout->n, k = (double)layout->k;
    double size = (double)ELEMENTS[plan->type].size;
    double extents = (layout->cols > 1) * (double)axis_count(layout_m_axis(layout, FIRST)) +
                     (layout->rows > 1) * (double)axis_count(layout_n_axis(layout, FIRST));
    return size * plan->slots * (double)plan->panel * extents <=
           0.1 * (m * n + m * k + k * n) * size / site->ranks + 10e6;
}

int64_t schedule_longest_run(const Plan *plan, const Site *site)
{
    // Strassen updates several cells of C for each product, so it wants few, long products.
    if (plan->strassen)
        return site->blocking.depth << (plan->strassen + 2);
    return tiling_longest_run(&site->blocking, ceil_div(plan->layout.n, plan->layout.cols),
                              ceil_div(plan->layout.k, plan->layout.layers));
}

// The blocks in which every owner of A and of B has had the same number of turns.
static int64_t blocks_in_a_cycle(const Layout *layout, int64_t most)
{
    int64_t common = layout->rows / gcd64(layout->rows, layout->cols) * layout->cols;
    return max64(1, common <= most ? common : max64(layout->rows, layout->cols));
}

static int64_t free_kblock(const Plan *plan, const Settings *settings, const Site *site, int64_t k,
                           int64_t depth, int all_owner_steps)
{
    int64_t owners = max64(plan->layout.rows, plan->layout.cols);
    if (settings->panel != AUTO)
        return settings->panel;
    if (all_owner_steps > 0) {
        int64_t steps = max64(all_owner_steps, ceil_div(k, depth));
        int64_t cycle = blocks_in_a_cycle(&plan->layout, k / steps);
        bool has_long_blocks = k / (all_owner_steps * cycle) >= min64(depth, SHORTEST_RUN);
        steps = has_long_blocks ? max64(all_owner_steps, ceil_div(k, depth * cycle)) : steps;
        return ceil_div(k, steps * cycle);
    }
    if (plan->strassen)
        return balanced_kblock(k, depth / 2, owners, 2);
    return balanced_kblock(k, depth, owners,
                           site->ranks > site->ranks_per_node ? BLOCKS_OVER_A_NETWORK : 1);
}

static void choose_cycles(Plan *plan, const Settings *settings, const Site *site, int64_t k,
                          int64_t depth, int all_owner_steps)
{
    Layout *layout = &plan->layout;
    Cycle *a = &layout->k_cycles[OPERAND_A], *b = &layout->k_cycles[OPERAND_B];
    if (layout->m_cycle.block == 0 || layout->n_cycle.block == 0) {
        Cycle balanced = {balanced_block(layout, site->ranks > site->ranks_per_node), 0};
        layout->m_cycle = layout->m_cycle.block ? layout->m_cycle : balanced;
        layout->n_cycle = layout->n_cycle.block ? layout->n_cycle : balanced;
    }
    if (a->block == 0 && b->block == 0)
        a->block = free_kblock(plan, settings, site, k, depth, all_owner_steps);
    *a = a->block ? *a : *b;
    *b = b->block ? *b : *a;
    // Blocks start at multiples of this in every layer, but one owner makes no blocks.
    plan->run = gcd64(layout->cols > 1 ? gcd64(a->block, a->shift) : 0,
                      layout->rows > 1 ? gcd64(b->block, b->shift) : 0);
    plan->run = plan->run ? plan->run : max64(1, layout->k);
}

static int64_t choose_panel(Plan *plan, const Site *site, int64_t k, int64_t depth,
                            int64_t shortest, int all_owner_steps)
{
    // Bands of a longer step would read operands that have left the caches again and again.
    enum { LONGEST_BANDED_STEP = 4096 };
    const Layout *layout = &plan->layout;
    int64_t run = plan->run;
    if (layout->rows * layout->cols == 1)
        return site->ranks > site->ranks_per_node && !plan->strassen
                   ? even_chunk(k, LONGEST_BANDED_STEP)
                   : k;
    if (all_owner_steps > 0) {
        int64_t cycle = run * blocks_in_a_cycle(layout, max64(1, k / all_owner_steps / run));
        int64_t wanted = min64(depth, ceil_div(k, all_owner_steps));
        plan->panel = min64(k, max64(1, wanted / cycle) * cycle);
        if (ring_is_affordable(plan, site) && (plan->panel <= depth || run >= shortest))
            return plan->panel;
    }
    if (run < shortest)
        return min64(k, round_up(even_chunk(k, depth), run));
    // With two owners in a step, a rank can start on its own share while the other's arrives.
    plan->panel = min64(k, 2 * run);
    if (plan->strassen ? plan->panel > depth : run > depth || !ring_is_affordable(plan, site))
        return min64(k, even_chunk(run, depth));
    return plan->panel;
}

void schedule_panels(Plan *plan, const Settings *settings, const Site *site, int64_t depth,
                     int all_owner_steps)
{
    const Layout *layout = &plan->layout;
    int64_t k = max64(1, ceil_div(layout->k, layout->layers));
    int64_t shortest = plan->strassen ? depth / 4 : min64(depth, SHORTEST_RUN);
    choose_cycles(plan, settings, site, k, depth, all_owner_steps);
    if (layout->cyclic_layers)
        k = max64(1, axis_count(axis_first(layout->k, layout->k_cycles[0].block, layout->layers)));
    plan->slots = settings->overlap ? 2 : 1;
    plan->panel = settings->panel != AUTO
                      ? settings->panel
                      : choose_panel(plan, site, k, depth, shortest, all_owner_steps);
    plan->merge = plan->run < min64(plan->panel, k) && (plan->run < SHORTEST_RUN || plan->strassen);
    // A third panel in flight lets ranks drift further apart before one has to wait.
    if (settings->overlap) {
        plan->slots = MAX_SLOTS;
        plan->slots -= !ring_is_affordable(plan, site);
    }
}

// The tail gets the share of the products that the sum has of the traffic, whatever the link's
// rate.
static void choose_bands(Plan *plan, const Settings *settings, const Site *site,
                         const LinkLoad *load)
{
    enum { NARROWEST_BAND = 128, MOST_BANDS = 8, SMALLEST_PARCEL = 16 << 10 };
    const Layout *layout = &plan->layout;
    int64_t extent = plan_banded_extent(plan, FIRST);
    const Flow *sum = &load->flows[OPERAND_C];
    plan->tail = 1;
    plan->band = max64(1, extent);
    if (sum->fetched == 0 || !settings->overlap || plan->strassen)
        return;
    double parcel = sum->fetched / sum->lines / (layout->layers - sum->mates);
    int64_t bands =
        clamp64(min64(extent / NARROWEST_BAND, (int64_t)(parcel / SMALLEST_PARCEL)), 1, MOST_BANDS);
    if (bands == 1)
        return;
    plan->band = round_up(ceil_div(extent, bands),
                          layout->deals_rows ? site->blocking.tile_cols : site->blocking.tile_rows);
    if (layout->rows * layout->cols > 1)
        plan->tail = (int)clamp64(
            llround((double)plan_steps(plan, FIRST) * sum->fetched / load->bytes), 1, plan->slots);
}

void schedule_routes(Plan *plan, const Settings *settings, const Site *site, const LinkLoad *load)
{
    choose_bands(plan, settings, site, load);
    for (int operand = 0; operand < OPERANDS; operand++) {
        int direct = (int)max64(1, cost_teams(plan, load, operand) - 1);
        plan->routes[operand] = (Route){direct, cost_chunk(plan, site, load, operand, direct)};
    }
    for (int operand = 0; operand < OPERANDS && !plan->idle; operand++) {
        Route *route = &plan->routes[operand], best = *route;
        double least = INFINITY;
        for (int fanout = best.fanout; fanout > 0 && (fanout > 1 || isfinite(least));
             fanout = (int)min64(fanout - 1, 2)) {
            *route = (Route){fanout, cost_chunk(plan, site, load, operand, fanout)};
            TimeCost time = cost_time(plan, site, load);
            if (time.total + time.network < least) {
                least = time.total + time.network;
                best = *route;
            }
        }
        *route = best;
    }
}
