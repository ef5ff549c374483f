#include "comm/plan/search.h"

#include <math.h>

#include "kernels/matrix/integers.h"

// An unmeasured network may be far slower than assumed. So a second pass takes the plans that come
// this close to the fastest, and times them again on links so slow that the transfers take
// SLOW_LINKS times the computing. The product of a plan's two times decides.
static const double CLOSE_TO_FASTEST = 1.2, SLOW_LINKS = 2;
// Transfers that the products hide still count for a little, since real networks are shared.
static const double WEIGHT_OF_HIDDEN = 0.02;
// A tree is tried when the busiest owner would send this many times what a node receives.
static const double LOPSIDED = 1.5;
// Trying every grid takes time too. It is left out when a plan on the caller's own grid comes this
// close to the computing alone, or takes less than this for each rank.
static const double CLOSE_TO_COMPUTING = 1.15, SHORT_SECONDS_FOR_A_RANK = 2e-5;

typedef struct {
    const Problem *problem;
    bool tries_every_grid;
    double limit; // on a plan's time; finite in the second pass only
    Machine slow; // the machine with slow links, in the second pass
    Best best;
    // Of the best plan.
    double score, link_bytes;
    TimeCost time;
} Search;

static bool fits(const Best *best)
{
    return best->found && best->plan.memory_load <= 1;
}

static void compare(Search *search, const Best *entry, const LinkLoad *load)
{
    Plan aligned = plan_aligned(&entry->plan);
    TimeCost time = cost_time(&aligned, search->problem->machine, load);
    if (time.total > search->limit || fits(entry) < fits(&search->best))
        return;
    double score = fits(entry) ? time.total + WEIGHT_OF_HIDDEN * time.network : aligned.memory_load;
    if (fits(entry) && isfinite(search->limit))
        score *= cost_time(&aligned, &search->slow, load).total;
    if (search->best.found && fits(entry) == fits(&search->best) && score >= search->score)
        return;
    search->best = *entry;
    search->score = score;
    search->time = time;
    search->link_bytes = load->bytes;
}

// On slow links, a few owners that send to everyone hold up the rest. Trees and chains spare them.
static void try_trees(Search *search, Best entry, const LinkLoad *load)
{
    Plan aligned = plan_aligned(&entry.plan);
    for (int fanout = 2; fanout > 0; fanout--)
        for (int operand = OPERAND_A; operand <= OPERAND_B; operand++) {
            const Flow *flow = &load->flows[operand];
            int direct = cost_groups(&aligned, load, operand) - 1;
            if (entry.plan.routes[operand].fanout <= fanout ||
                flow->owned * direct < LOPSIDED * flow->fetched)
                continue;
            entry.candidate.fanouts[operand] = fanout;
            entry.plan.routes[operand] =
                cost_route(&aligned, search->problem->machine, load, operand, fanout);
            compare(search, &entry, load);
        }
}

static bool allows(int64_t setting, GridDim dim)
{
    return setting == AUTO || setting == dim.size;
}

static void try_grid(Search *search, Candidate candidate)
{
    enum { MOST_ALL_OWNER_STEPS = 8 };
    const Problem *problem = search->problem;
    const Settings *settings = &problem->settings;
    if (!allows(settings->rows, candidate.rows) || !allows(settings->cols, candidate.cols) ||
        !allows(settings->layers, candidate.layers))
        return;
    bool varies_steps = problem->machine->ranks > problem->machine->ranks_per_node &&
                        !problem->idle && candidate.rows.size * candidate.cols.size > 1 &&
                        settings->panel == AUTO;
    for (int steps = 0; steps <= varies_steps * MOST_ALL_OWNER_STEPS; steps += steps ? steps : 2) {
        LinkLoad load;
        candidate.all_owner_steps = steps;
        Best entry = {true, candidate, candidate_plan(problem, &candidate, &load)};
        compare(search, &entry, &load);
        if (isfinite(search->limit))
            try_trees(search, entry, &load);
    }
}

// The caller's two grid dimensions can take any two of the roles of rows, columns and layers. That
// gives the C-stationary, A-stationary and B-stationary algorithms.
static void try_callers_grid(Search *search)
{
    enum { ROWS, COLS, LAYERS, ROLES };
    const GridDim *dims = search->problem->dims;
    GridDim down = dims[ROWS], across = {dims[COLS].size * dims[LAYERS].size, dims[COLS].stride};
    if (dims[LAYERS].size > 1)
        try_grid(search, (Candidate){dims[ROWS], dims[COLS], dims[LAYERS], .keeps_blocks = true});
    for (int first = 0; first < (down.size > 1 ? ROLES : 1); first++)
        for (int second = 0, tried = 0; second < ROLES && (across.size > 1 || !tried); second++) {
            GridDim roles[ROLES] = {NO_DIM, NO_DIM, NO_DIM};
            if (second == first && down.size > 1)
                continue;
            roles[first] = down;
            roles[second] = across;
            bool layered = roles[LAYERS].size > 1;
            for (int scatters_rows = 0; scatters_rows <= layered; scatters_rows++)
                try_grid(search, (Candidate){roles[ROWS], roles[COLS], roles[LAYERS], true, layered,
                                             .scatters_rows = scatters_rows});
            tried++;
        }
}

// The next divisor of `number` after `divisor`, or 0. Listing all takes sqrt(number) steps.
static int next_divisor(int number, int divisor)
{
    for (int next = divisor + 1; next <= number / next; next++)
        if (number % next == 0)
            return next;
    for (int partner = (int)min64(number / (divisor + 1), (int64_t)sqrt(number)); partner > 0;
         partner--)
        if (number % partner == 0)
            return number / partner;
    return 0;
}

static void try_all(Search *search)
{
    const Settings *settings = &search->problem->settings;
    int ranks = search->problem->machine->ranks;
    bool flat = settings->layers == AUTO && settings->rows != AUTO && settings->cols != AUTO;
    if (search->problem->has_layouts)
        try_callers_grid(search);
    for (int layers = 1; layers > 0 && search->tries_every_grid;
         layers = flat ? 0 : next_divisor(ranks, layers))
        for (int cols = 1; cols > 0; cols = next_divisor(ranks / layers, cols)) {
            Grid grid;
            grid_set_sizes(&grid, ranks / layers / cols, cols, layers);
            try_grid(search, (Candidate){grid.rows, grid.cols, .layers = grid.layers});
        }
}

static bool network_is_assumed(const Machine *machine)
{
    return machine->ranks > machine->ranks_per_node && !machine->between_nodes.measured;
}

static Search search_twice(const Problem *problem, bool tries_every_grid)
{
    Search first = {problem, tries_every_grid, .limit = INFINITY};
    try_all(&first);
    if (!fits(&first.best) || !network_is_assumed(problem->machine))
        return first;
    Search second = {problem, tries_every_grid, CLOSE_TO_FASTEST * first.time.total,
                     .slow = *problem->machine};
    second.slow.between_nodes.bandwidth =
        fmin(second.slow.between_nodes.bandwidth,
             fmax(first.link_bytes, 1e3) / (SLOW_LINKS * first.time.compute));
    try_all(&second);
    return second;
}

Best plan_search(const Problem *problem)
{
    const Machine *machine = problem->machine;
    Search own = search_twice(problem, false);
    bool grid_is_given = problem->settings.rows != AUTO && problem->settings.cols != AUTO;
    double computing = element_flops(problem->type, problem->m, problem->n, problem->k) /
                       (machine->flop_rate * machine->threads * machine->ranks);
    double m = (double)problem->m, n = (double)problem->n, k = (double)problem->k;
    double moving = cost_moving(machine, (m * k + k * n + m * n) *
                                             (double)ELEMENTS[problem->type].size / machine->ranks);
    // On any other grid all three matrices have to move.
    bool is_enough =
        grid_is_given || own.time.total < SHORT_SECONDS_FOR_A_RANK * machine->ranks ||
        CLOSE_TO_FASTEST * own.time.total < computing + moving ||
        (own.time.total < CLOSE_TO_COMPUTING * computing && !network_is_assumed(machine));
    return own.best.found && is_enough ? own.best : search_twice(problem, true).best;
}
