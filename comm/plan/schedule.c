#include "comm/plan/schedule.h"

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

// The block size of m and n has no effect on the local product, so this takes the largest that
// gives every rank equal work. Unequal parts of the summed C only cost time on a network.
static int64_t balanced_block(const Grid *grid, bool networked)
{
    int64_t block = LARGEST_BLOCK;
    int64_t scattered = grid->scatters_rows ? grid->m : grid->n;
    int64_t takers =
        (int64_t)grid->layers.size * (grid->scatters_rows ? grid->rows.size : grid->cols.size);
    while (block > 1 && !(is_balanced(grid->m, block, grid->rows.size, 0.002) &&
                          is_balanced(grid->n, block, grid->cols.size, 0.002) &&
                          is_balanced(scattered, block, takers, networked ? 0.02 : 0.25)))
        block--;
    return block;
}

// Cuts k into at least `fewest` equal blocks of at most `depth`. Every owner gets the same number
// of blocks, unless that would make them too short.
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
static bool ring_is_affordable(const Plan *plan, const Machine *machine)
{
    const Grid aligned = grid_aligned(plan->grid), *grid = &aligned;
    double m = (double)grid->m, n = (double)grid->n, k = (double)grid->k;
    double size = (double)ELEMENTS[plan->type].size;
    double extents = (grid->cols.size > 1) * (double)axis_count(grid_m_axis(grid, FIRST)) +
                     (grid->rows.size > 1) * (double)axis_count(grid_n_axis(grid, FIRST));
    return size * plan->slots * (double)plan->panel * extents <=
           0.1 * (m * n + m * k + k * n) * size / machine->ranks + 10e6;
}

int64_t schedule_longest_run(const Plan *plan, const Machine *machine)
{
    // Strassen updates several cells of C for each product, so it wants few, long products.
    if (plan->strassen)
        return machine->blocking.depth << (plan->strassen + 2);
    return tiling_longest_run(&machine->blocking, ceil_div(plan->grid.n, plan->grid.cols.size),
                              ceil_div(plan->grid.k, plan->grid.layers.size));
}

// After this many blocks of k, all owners of A have had equally many, and so have those of B.
static int64_t blocks_in_a_cycle(const Grid *grid, int64_t most)
{
    int64_t common = grid->rows.size / gcd64(grid->rows.size, grid->cols.size) * grid->cols.size;
    return max64(1, common <= most ? common : max64(grid->rows.size, grid->cols.size));
}

static int64_t free_kblock(const Plan *plan, const Settings *settings, const Machine *machine,
                           int64_t k, int64_t depth, int all_owner_steps)
{
    int64_t owners = max64(plan->grid.rows.size, plan->grid.cols.size);
    if (settings->panel != AUTO)
        return settings->panel;
    if (all_owner_steps > 0) {
        int64_t steps = max64(all_owner_steps, ceil_div(k, depth));
        int64_t cycle = blocks_in_a_cycle(&plan->grid, k / steps);
        bool has_long_blocks = k / (all_owner_steps * cycle) >= min64(depth, SHORTEST_RUN);
        steps = has_long_blocks ? max64(all_owner_steps, ceil_div(k, depth * cycle)) : steps;
        return ceil_div(k, steps * cycle);
    }
    if (plan->strassen)
        return balanced_kblock(k, depth / 2, owners, 2);
    return balanced_kblock(k, depth, owners,
                           machine->ranks > machine->ranks_per_node ? BLOCKS_OVER_A_NETWORK : 1);
}

static void choose_cycles(Plan *plan, const Settings *settings, const Machine *machine, int64_t k,
                          int64_t depth, int all_owner_steps)
{
    Grid *grid = &plan->grid;
    Cycle *a = &grid->k_cycles[OPERAND_A], *b = &grid->k_cycles[OPERAND_B];
    if (grid->m_cycle.block == 0 || grid->n_cycle.block == 0) {
        Cycle balanced = {balanced_block(grid, machine->ranks > machine->ranks_per_node), 0};
        grid->m_cycle = grid->m_cycle.block ? grid->m_cycle : balanced;
        grid->n_cycle = grid->n_cycle.block ? grid->n_cycle : balanced;
    }
    if (a->block == 0 && b->block == 0)
        a->block = free_kblock(plan, settings, machine, k, depth, all_owner_steps);
    *a = a->block ? *a : *b;
    *b = b->block ? *b : *a;
    // Every block of A and of B starts at a multiple of `run`. An operand with one owner has no
    // blocks.
    plan->run = gcd64(grid->cols.size > 1 ? gcd64(a->block, a->shift) : 0,
                      grid->rows.size > 1 ? gcd64(b->block, b->shift) : 0);
    plan->run = plan->run ? plan->run : max64(1, grid->k);
}

static int64_t choose_panel(Plan *plan, const Machine *machine, int64_t k, int64_t depth,
                            int64_t shortest, int all_owner_steps)
{
    // Bands of a longer step would read operands that have left the caches again and again.
    enum { LONGEST_BANDED_STEP = 4096 };
    const Grid *grid = &plan->grid;
    int64_t run = plan->run;
    if (grid->rows.size * grid->cols.size == 1)
        return machine->ranks > machine->ranks_per_node && !plan->strassen
                   ? even_chunk(k, LONGEST_BANDED_STEP)
                   : k;
    if (all_owner_steps > 0) {
        int64_t cycle = run * blocks_in_a_cycle(grid, max64(1, k / all_owner_steps / run));
        int64_t wanted = min64(depth, ceil_div(k, all_owner_steps));
        plan->panel = min64(k, max64(1, wanted / cycle) * cycle);
        if (ring_is_affordable(plan, machine) && (plan->panel <= depth || run >= shortest))
            return plan->panel;
    }
    if (run < shortest)
        return min64(k, round_up(even_chunk(k, depth), run));
    // With two owners in a step, a rank can start on its own share while the other's arrives.
    plan->panel = min64(k, 2 * run);
    if (plan->strassen ? plan->panel > depth : run > depth || !ring_is_affordable(plan, machine))
        return min64(k, even_chunk(run, depth));
    return plan->panel;
}

void schedule_panels(Plan *plan, const Settings *settings, const Machine *machine, int64_t depth,
                     int all_owner_steps)
{
    const Grid *grid = &plan->grid;
    int64_t k = max64(1, ceil_div(grid->k, grid->layers.size));
    int64_t shortest = plan->strassen ? depth / 4 : min64(depth, SHORTEST_RUN);
    choose_cycles(plan, settings, machine, k, depth, all_owner_steps);
    if (grid->cyclic_layers)
        k = max64(1, axis_count(axis_first(grid->k, grid->k_cycles[0].block, grid->layers.size)));
    plan->slots = settings->overlap ? 2 : 1;
    plan->panel = settings->panel != AUTO
                      ? settings->panel
                      : choose_panel(plan, machine, k, depth, shortest, all_owner_steps);
    plan->merge = plan->run < min64(plan->panel, k) && (plan->run < SHORTEST_RUN || plan->strassen);
    // A third panel in flight lets ranks drift further apart before one has to wait.
    if (settings->overlap) {
        plan->slots = MAX_SLOTS;
        plan->slots -= !ring_is_affordable(plan, machine);
    }
}

// The sum of the layers overlaps the last steps. If it makes up a third of the traffic, the last
// third of the steps go band by band, which hides it at any rate of the links.
static void choose_bands(Plan *plan, const Settings *settings, const Machine *machine,
                         const LinkLoad *load)
{
    enum { NARROWEST_BAND = 128, MOST_BANDS = 8, SMALLEST_TRANSFER = 16 << 10 };
    const Grid *grid = &plan->grid;
    int64_t extent = plan_banded_extent(plan, FIRST);
    const Flow *sum = &load->flows[OPERAND_C];
    plan->tail = 1;
    plan->band = max64(1, extent);
    if (sum->fetched == 0 || !settings->overlap || plan->strassen)
        return;
    double transfer = sum->fetched / sum->lines / (grid->layers.size - sum->group_size);
    int64_t bands = clamp64(min64(extent / NARROWEST_BAND, (int64_t)(transfer / SMALLEST_TRANSFER)),
                            1, MOST_BANDS);
    if (bands == 1)
        return;
    plan->band =
        round_up(ceil_div(extent, bands),
                 grid->scatters_rows ? machine->blocking.tile_cols : machine->blocking.tile_rows);
    if (grid->rows.size * grid->cols.size > 1)
        plan->tail = (int)clamp64(
            llround((double)plan_steps(plan, FIRST) * sum->fetched / load->bytes), 1, plan->slots);
}

void schedule_routes(Plan *plan, const Settings *settings, const Machine *machine,
                     const LinkLoad *load)
{
    choose_bands(plan, settings, machine, load);
    for (int operand = 0; operand < OPERANDS; operand++) {
        int direct = (int)max64(1, cost_groups(plan, load, operand) - 1);
        plan->routes[operand] = cost_route(plan, machine, load, operand, direct);
    }
    // Each operand in turn tries direct sends, a binary tree and a chain.
    for (int operand = 0; operand < OPERANDS && !plan->idle; operand++) {
        Route *route = &plan->routes[operand], best = *route;
        double least = INFINITY;
        for (int fanout = best.fanout; fanout > 0 && (fanout > 1 || isfinite(least));
             fanout = (int)min64(fanout - 1, 2)) {
            *route = cost_route(plan, machine, load, operand, fanout);
            TimeCost time = cost_time(plan, machine, load);
            if (time.total + time.network < least) {
                least = time.total + time.network;
                best = *route;
            }
        }
        *route = best;
    }
}
