#include "comm/summa/planner.h"

#include <math.h>

#include "comm/summa/schedule.h"
#include "kernels/matrix/integers.h"

// An unmeasured network may be far slower than assumed. So the plans that come this close to the
// fastest are also timed on links that need that many times the computing. The product of the two
// times decides.
static const double CLOSE_TO_FASTEST = 1.12, SLOW_LINKS = 2;
// Hidden transfers still count for a little, since real networks are shared.
static const double WEIGHT_OF_HIDDEN = 0.02;
// What the busiest owner would send, over what a node receives.
static const double LOPSIDED = 1.5;

Plan plan_outline(const Planner *planner, ElementType type, int64_t m, int64_t n, int64_t k,
                  Scalar alpha)
{
    const Settings *settings = &planner->settings;
    const Site *site = planner->site;
    Plan plan = {.layout = {.m = m, .n = n, .k = k},
                 .type = type,
                 .idle = m == 0 || n == 0 || k == 0 || alpha == 0,
                 .packed = site->has_microkernel && settings->kernel != KERNEL_BLIS,
                 .shared = settings->transport == TRANSPORT_SHARED ||
                           (settings->transport == AUTO && site->ranks_per_node > 1)};
    plan.strassen = plan.packed ? (int)settings->strassen : 0;
    // The kernels for thin products read plain matrices.
    plan.packed_panels = plan.packed && site->same_kernel_everywhere && plan.strassen == 0 &&
                         min64(m, n) > THIN_SIDE;
    return plan;
}

// Smaller slabs make Strassen sum its operands more often.
static double choose_slab(const Planner *planner, Plan *plan)
{
    enum { SMALLEST_SLAB = 128, LARGEST_SLAB = 1024 };
    for (plan->slab = LARGEST_SLAB;; plan->slab /= 2) {
        double load = planner->memory_load(planner, plan);
        if (load <= 1 || !plan->strassen || plan->slab == SMALLEST_SLAB)
            return load;
    }
}

static double seconds_on(const Contest *contest, const Plan *plan, const Site *site, TimeCost time)
{
    const Planner *planner = contest->planner;
    return time.total + (planner->extra_seconds ? planner->extra_seconds(planner, plan, site) : 0);
}

static void judge(Contest *contest, const Plan *plan, const LinkLoad *link, double memory)
{
    const Site *site = contest->planner->site;
    bool fits = memory <= 1;
    Plan aligned = plan_aligned(plan);
    TimeCost time = cost_time(&aligned, site, link);
    double seconds = seconds_on(contest, plan, site, time);
    if (seconds > contest->limit || fits < contest->fits)
        return;
    double score = fits ? seconds + WEIGHT_OF_HIDDEN * time.network : memory;
    if (fits && isfinite(contest->limit))
        score *=
            seconds_on(contest, plan, &contest->slow, cost_time(&aligned, &contest->slow, link));
    if (contest->found && fits == contest->fits && score >= contest->score)
        return;
    contest->best = *plan;
    contest->found = true;
    contest->fits = fits;
    contest->score = score;
    contest->time = time;
    contest->link_bytes = link->bytes;
}

// On slow links, a few owners that send to everyone hold up the rest. Trees and chains spare them.
static void judge_forwarding(Contest *contest, Plan plan, const LinkLoad *link, double memory)
{
    const Site *site = contest->planner->site;
    Plan aligned = plan_aligned(&plan);
    for (int fanout = 2; fanout > 0; fanout--)
        for (int operand = OPERAND_A; operand <= OPERAND_B; operand++) {
            const Flow *flow = &link->flows[operand];
            int direct = cost_teams(&plan, link, operand) - 1;
            if (plan.routes[operand].fanout <= fanout ||
                flow->owned * direct < LOPSIDED * flow->fetched)
                continue;
            plan.routes[operand] =
                (Route){fanout, cost_chunk(&aligned, site, link, operand, fanout)};
            judge(contest, &plan, link, memory);
        }
}

// Shorter panels are slower, so they are tried only when memory is short.
static void enter_variant(Contest *contest, const Plan *outline, int all_owner_steps)
{
    const Planner *planner = contest->planner;
    const Site *site = planner->site;
    Plan plan;
    LinkLoad link;
    double memory;
    for (int64_t depth = schedule_longest_run(outline, site);; depth /= 2) {
        plan = *outline;
        schedule_panels(&plan, &planner->settings, site, depth, all_owner_steps);
        Plan aligned = plan_aligned(&plan);
        link = traffic_link_load(&aligned, site, PLANNER_SAMPLE);
        schedule_routes(&aligned, &planner->settings, site, &link);
        aligned.layout = plan.layout;
        plan = aligned;
        memory = choose_slab(planner, &plan);
        if (memory <= 1 || depth < 32 || planner->settings.panel != AUTO)
            break;
    }
    judge(contest, &plan, &link, memory);
    if (isfinite(contest->limit))
        judge_forwarding(contest, plan, &link, memory);
}

void contest_enter(Contest *contest, const Plan *outline)
{
    enum { MOST_ALL_OWNER_STEPS = 8 };
    const Planner *planner = contest->planner;
    const Layout *layout = &outline->layout;
    bool networked = planner->site->ranks > planner->site->ranks_per_node;
    enter_variant(contest, outline, 0);
    for (int steps = 2; steps <= MOST_ALL_OWNER_STEPS && networked && !outline->idle &&
                        layout->rows * layout->cols > 1 && planner->settings.panel == AUTO;
         steps *= 2)
        enter_variant(contest, outline, steps);
}

static bool allows(int64_t setting, int value)
{
    return setting == AUTO || setting == value;
}

// The next divisor of `number` after `divisor`, or 0. It takes the square root's time in all.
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

void contest_enter_grids(Contest *contest, const void *outline)
{
    const Settings *settings = &contest->planner->settings;
    int ranks = contest->planner->site->ranks;
    bool flat = settings->layers == AUTO && settings->rows != AUTO && settings->cols != AUTO;
    Plan plan = *(const Plan *)outline;
    if (settings->block != AUTO)
        plan.layout.m_cycle.block = plan.layout.n_cycle.block = settings->block;
    if (settings->block != AUTO || settings->kblock != AUTO)
        plan.layout.k_cycles[OPERAND_A].block = plan.layout.k_cycles[OPERAND_B].block =
            settings->kblock != AUTO ? settings->kblock : settings->block;
    for (int layers = 1; layers > 0; layers = next_divisor(ranks, layers))
        for (int cols = 1; cols > 0; cols = next_divisor(ranks / layers, cols)) {
            layout_set_grid(&plan.layout, ranks / layers / cols, cols, layers);
            if (allows(flat ? 1 : settings->layers, layers) && allows(settings->cols, cols) &&
                allows(settings->rows, plan.layout.rows))
                contest_enter(contest, &plan);
        }
}

Contest contest_hold(const Planner *planner, Entries entries, const void *context)
{
    const Site *site = planner->site;
    Contest first = {.planner = planner, .limit = INFINITY};
    entries(&first, context);
    if (!first.fits || site->ranks == site->ranks_per_node || site->between_nodes.measured)
        return first;
    Contest second = {.planner = planner,
                      .limit = CLOSE_TO_FASTEST * seconds_on(&first, &first.best, site, first.time),
                      .slow = *site};
    second.slow.between_nodes.bandwidth =
        fmin(site->between_nodes.bandwidth,
             fmax(first.link_bytes, 1e3) / (SLOW_LINKS * first.time.compute));
    entries(&second, context);
    return second;
}
