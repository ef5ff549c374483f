#include "comm/summa/placing.h"

#include <math.h>

#include "comm/layout/redistribute.h"
#include "kernels/matrix/integers.h"

enum { ROWS, COLS, LAYERS, ROLES };
// Trying every grid takes time too, so it is left out when the caller's own comes this close to
// the computing alone, or takes less than this.
static const double CLOSE_TO_COMPUTING = 1.15, SHORT_SECONDS_FOR_A_RANK = 2e-5;
// A move copies short runs from memory to memory, so it is slower than the copying of panels.
static const double MOVE_RATE = 3e9;

typedef struct {
    const Call *call;
    const Side *grid;
    double memory;
    Plan outline;
    bool tries_every_grid;
} Search;

static bool moves(const Search *search, const Plan *plan, Operand operand)
{
    return !distributions_match(search->call->of[operand].where,
                                distribution_of(&plan->layout, operand));
}

// The largest part of an operand in the plan's layout.
static double part_bytes(const Plan *plan, Operand operand)
{
    Layout layout = layout_aligned(plan->layout);
    Part part = layout_part(&layout, operand, 0);
    return (double)axis_count(part.rows) * (double)axis_count(part.cols) *
           (double)ELEMENTS[plan->type].size;
}

static double node_bytes(const Search *search, const Plan *plan, const Site *site)
{
    // Columns are padded by up to an eighth.
    static const double PADDING = 1.125;
    Plan aligned = plan_aligned(plan);
    Workspace workspace = cost_workspace(&aligned, site);
    double bytes = workspace.own + workspace.ring_share, largest = 0;
    for (int operand = 0; operand < OPERANDS; operand++)
        if (moves(search, plan, operand)) {
            bytes += PADDING * part_bytes(plan, operand);
            largest = fmax(largest, part_bytes(plan, operand));
        }
    return site->ranks_per_node *
           (bytes + (largest > 0) * (double)redistribute_bytes(site->ranks, 2 * largest));
}

static double memory_load(const Planner *planner, const Plan *plan)
{
    const Search *search = planner->context;
    return node_bytes(search, plan, planner->site) / fmax(1, search->memory);
}

// Nearly every entry of a matrix that moves changes ranks, and nothing hides that.
static double moving_seconds(const Planner *planner, const Plan *plan, const Site *site)
{
    double ranks = site->ranks, mates = site->ranks_per_node, seconds = 0;
    const Link *far = ranks > mates ? &site->between_nodes : &site->within_node;
    for (int operand = 0; operand < OPERANDS; operand++)
        if (moves(planner->context, plan, operand))
            seconds += part_bytes(plan, operand) *
                           ((2 - 1 / ranks) / MOVE_RATE +
                            (mates - 1) / ranks / site->within_node.bandwidth +
                            mates * (1 - mates / ranks) / site->between_nodes.bandwidth) +
                       ranks * far->latency;
    return seconds;
}

static double entries_of(const Distributed *matrix)
{
    return (double)matrix->where.rows.extent * (double)matrix->where.cols.extent;
}

// The cycle of a dimension that is dealt along `side` first, or one that is left to the planner.
static Cycle cycle_along(Dimension dimension, Side side)
{
    bool along = side.size > 1 && dimension.fast.stride == side.stride &&
                 dimension.fast.size % side.size == 0 && dimension.excess == 0;
    return along ? dimension.cycle : (Cycle){0};
}

static Cycle either(Cycle first, Cycle second, bool prefers_second)
{
    return first.block == 0 || (second.block != 0 && prefers_second) ? second : first;
}

static bool allows(int64_t setting, Side side)
{
    return setting == AUTO || setting == side.size;
}

// The caller's sides take these roles, and its cycles stay wherever they can.
static void enter_roles(Contest *contest, const Search *search, const Side sides[ROLES],
                        bool cyclic_layers, bool deals_rows)
{
    const Settings *settings = &contest->planner->settings;
    const Distributed *a = &search->call->of[OPERAND_A], *b = a + 1, *c = a + 2;
    Plan plan = search->outline;
    Layout *layout = &plan.layout;
    if (!allows(settings->rows, sides[ROWS]) || !allows(settings->cols, sides[COLS]) ||
        !allows(settings->layers, sides[LAYERS]))
        return;
    layout_set_grid(layout, sides[ROWS].size, sides[COLS].size, sides[LAYERS].size);
    layout->row_stride = sides[ROWS].stride;
    layout->col_stride = sides[COLS].stride;
    layout->layer_stride = sides[LAYERS].stride;
    layout->cyclic_layers = cyclic_layers;
    layout->deals_rows = deals_rows;
    Side c_rows = deals_rows && layout->rows == 1 ? sides[LAYERS] : sides[ROWS];
    Side c_cols = !deals_rows && layout->cols == 1 ? sides[LAYERS] : sides[COLS];
    layout->m_cycle = either(cycle_along(a->where.rows, sides[ROWS]),
                             cycle_along(c->where.rows, c_rows), entries_of(c) >= entries_of(a));
    layout->n_cycle = either(cycle_along(b->where.cols, sides[COLS]),
                             cycle_along(c->where.cols, c_cols), entries_of(c) >= entries_of(b));
    Cycle *k = layout->k_cycles;
    k[OPERAND_A] = cycle_along(a->where.cols, sides[cyclic_layers ? LAYERS : COLS]);
    k[OPERAND_B] = cycle_along(b->where.rows, sides[cyclic_layers ? LAYERS : ROWS]);
    if (cyclic_layers)
        k[OPERAND_A] = k[OPERAND_B] =
            either(k[OPERAND_A], k[OPERAND_B], entries_of(b) > entries_of(a));
    contest_enter(contest, &plan);
}

static void enter_layouts(Contest *contest, const void *context)
{
    const Search *search = context;
    const Side *grid = search->grid;
    Side down = grid[ROWS], across = {grid[COLS].size * grid[LAYERS].size, grid[COLS].stride};
    if (grid[LAYERS].size > 1)
        enter_roles(contest, search, grid, false, false);
    // Keeping C, A or B still are the ways to give two of the three roles to the caller's sides.
    for (int first = 0; first < (down.size > 1 ? ROLES : 1); first++)
        for (int second = 0, tried = 0; second < ROLES && (across.size > 1 || !tried); second++) {
            Side sides[ROLES] = {NO_SIDE, NO_SIDE, NO_SIDE};
            if (second == first && down.size > 1)
                continue;
            sides[first] = down;
            sides[second] = across;
            bool layered = sides[LAYERS].size > 1;
            for (int deals_rows = 0; deals_rows <= layered; deals_rows++)
                enter_roles(contest, search, sides, layered, deals_rows);
            tried++;
        }
    if (search->tries_every_grid)
        contest_enter_grids(contest, &search->outline);
}

static Placing placing_of(const Planner *planner, const Search *search)
{
    Contest contest = contest_hold(planner, enter_layouts, search);
    Placing placing = {.plan = contest.best, .found = contest.found, .fits = contest.fits};
    if (!contest.found)
        return placing;
    for (int operand = 0; operand < OPERANDS; operand++)
        placing.moves[operand] = moves(search, &placing.plan, operand);
    placing.node_bytes = node_bytes(search, &placing.plan, planner->site);
    Plan aligned = plan_aligned(&placing.plan);
    placing.ring_bytes =
        planner->site->ranks_per_node * cost_workspace(&aligned, planner->site).ring_share;
    placing.seconds = contest.time.total + moving_seconds(planner, &placing.plan, planner->site);
    return placing;
}

Placing placing_choose(const Call *call, const Side grid[3], const Settings *settings,
                       const Site *site, double memory)
{
    const Distribution *a = &call->of[OPERAND_A].where, *b = &call->of[OPERAND_B].where;
    Search search = {.call = call, .grid = grid, .memory = memory};
    Planner planner = {*settings, site, memory_load, moving_seconds, &search};
    search.outline = plan_outline(&planner, call->type, a->rows.extent, b->cols.extent,
                                  a->cols.extent, call->alpha);
    Placing placing = placing_of(&planner, &search);
    bool grid_is_given = settings->rows != AUTO && settings->cols != AUTO;
    double computing = element_flops(call->type, a->rows.extent, b->cols.extent, a->cols.extent) /
                       (site->flop_rate * site->threads * site->ranks);
    bool unsure = site->ranks > site->ranks_per_node && !site->between_nodes.measured;
    if (placing.found &&
        (grid_is_given || placing.seconds < SHORT_SECONDS_FOR_A_RANK * site->ranks ||
         (placing.seconds < CLOSE_TO_COMPUTING * computing && !unsure)))
        return placing;
    search.tries_every_grid = true;
    return placing_of(&planner, &search);
}
