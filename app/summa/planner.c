// Chooses every `auto` by trying each grid that the rank count allows.
#include "app/summa/plan.h"

#include <math.h>
#include <stdlib.h>

#include "app/summa/cost.h"
#include "instrument/base/memory.h"
#include "instrument/base/text.h"
#include "kernels/integers.h"

// Runs of k shorter than SHORTEST_RUN keep the micro-kernel from its rate.
enum { LARGEST_BLOCK = 256, SHORTEST_RUN = 100, STEPS_OVER_A_NETWORK = 4, MOST_DIVISORS = 1024 };
static const double LONGEST_BASELINE_SECONDS = 3;

static bool is_balanced(int64_t extent, int64_t block, int owners, double tolerance)
{
    return (double)axis_count((Axis){0, extent, block, owners, 0}) <=
           (double)ceil_div(extent, owners) * (1 + tolerance);
}

// The local product does not see the block, so take the largest that shares the work evenly.
static int64_t balanced_block(const Layout *layout)
{
    int64_t block = LARGEST_BLOCK;
    while (block > 1 && !(is_balanced(layout->m, block, layout->rows, 0.002) &&
                          is_balanced(layout->n, block, layout->cols, 0.002) &&
                          is_balanced(layout->n, block, layout->cols * layout->layers, 0.25)))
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

static double ring_bytes(const Plan *plan, const Site *site)
{
    PanelShape a = plan_panel_shape(plan, &site->blocking, OPERAND_A, (Position){0});
    PanelShape b = plan_panel_shape(plan, &site->blocking, OPERAND_B, (Position){0});
    return (double)ELEMENTS[plan->type].size * plan->slots * (double)plan->panel *
           ((a.k.owners > 1) * (double)a.extent + (b.k.owners > 1) * (double)b.extent);
}

// Panels in flight may add about a tenth to a rank's share of the matrices.
static double ring_allowance(const Plan *plan, const Site *site)
{
    double m = (double)plan->layout.m, n = (double)plan->layout.n, k = (double)plan->layout.k;
    return 0.1 * (m * n + m * k + k * n) * (double)ELEMENTS[plan->type].size / site->ranks + 10e6;
}

static void choose_panels(Plan *plan, const Config *config, const Site *site, int64_t depth)
{
    Layout *layout = &plan->layout;
    int64_t k = max64(1, ceil_div(layout->k, layout->layers)),
            owners = max64(layout->rows, layout->cols);
    int64_t given_panel = config->summa.panel;
    bool networked = site->ranks > site->ranks_per_node, overlap = config->summa.overlap;
    layout->kblock = config->grid.kblock != AUTO ? config->grid.kblock : config->grid.block;
    if (layout->kblock == AUTO && given_panel != AUTO)
        layout->kblock = given_panel;
    else if (layout->kblock == AUTO && plan->strassen)
        layout->kblock = balanced_kblock(k, depth / 2, owners, 2);
    else if (layout->kblock == AUTO)
        layout->kblock =
            balanced_kblock(k, depth, owners, networked ? 2 * STEPS_OVER_A_NETWORK : 1);
    int64_t kblock = layout->kblock,
            shortest = plan->strassen ? depth / 4 : min64(depth, SHORTEST_RUN);
    plan->slots = overlap ? 2 : 1;
    plan->panel = given_panel;
    if (given_panel == AUTO && owners == 1) {
        plan->panel = k;
    } else if (given_panel == AUTO && kblock < shortest) {
        plan->panel = min64(k, round_up(even_chunk(k, depth), kblock));
    } else if (given_panel == AUTO) {
        // With two owners in a step, a rank can start on its own share while the other's arrives.
        plan->panel = min64(k, 2 * kblock);
        if (plan->strassen ? plan->panel > depth
                           : kblock > depth || ring_bytes(plan, site) > ring_allowance(plan, site))
            plan->panel = min64(k, even_chunk(kblock, depth));
    }
    plan->merge =
        owners > 1 && kblock < min64(plan->panel, k) && (kblock < shortest || plan->strassen);
    // A third panel in flight lets ranks drift further apart before one has to wait.
    if (overlap) {
        plan->slots = 3;
        plan->slots -= ring_bytes(plan, site) > ring_allowance(plan, site);
    }
}

// Smaller slabs make Strassen sum its operands more often.
static bool choose_slab(Plan *plan, const Site *site)
{
    enum { SMALLEST_SLAB = 128, LARGEST_SLAB = 1024 };
    for (plan->slab = LARGEST_SLAB; !cost_fits(plan, site); plan->slab /= 2)
        if (!plan->strassen || plan->slab == SMALLEST_SLAB)
            return false;
    return true;
}

// Shorter panels are slower, so they are tried only when memory is short.
static bool complete_plan(Plan *plan, const Config *config, const Site *site)
{
    plan->layout.block =
        config->grid.block != AUTO ? config->grid.block : balanced_block(&plan->layout);
    // Strassen updates several cells of C for each product, so it wants few, long products.
    int64_t depth =
        plan->strassen
            ? site->blocking.depth << (plan->strassen + 2)
            : tiling_longest_run(&site->blocking, ceil_div(plan->layout.n, plan->layout.cols),
                                 ceil_div(plan->layout.k, plan->layout.layers));
    for (;; depth /= 2) {
        choose_panels(plan, config, site, depth);
        bool fits = choose_slab(plan, site);
        if (fits || depth < 32 || config->summa.panel != AUTO)
            return fits;
    }
}

static Plan plan_outline(const Config *config, const Site *site)
{
    Plan plan = {.layout = {.m = config->matrix.m,
                            .n = config->matrix.n,
                            .k = config->matrix.k,
                            .transposed = {config->matrix.transa != TRANS_NONE,
                                           config->matrix.transb != TRANS_NONE}},
                 .type = (ElementType)config->matrix.type,
                 .packed = site->has_microkernel && config->summa.kernel != KERNEL_BLIS,
                 .shared = config->summa.transport == TRANSPORT_SHARED ||
                           (config->summa.transport == AUTO && site->ranks_per_node > 1),
                 .verify = config->run.verify,
                 .root_populates = config->matrix.populate == POPULATE_ROOT,
                 .reads_c = config->matrix.beta != 0};
    double flops = element_flops(plan.type, plan.layout.m, plan.layout.n, plan.layout.k);
    plan.idle = flops == 0 || config->matrix.alpha == 0;
    plan.strassen = plan.packed ? (int)config->summa.strassen : 0;
    plan.packed_panels = plan.packed && site->same_kernel_everywhere && plan.strassen == 0;
    plan.root_gathers = plan.root_populates || text_ends_with(config->output.c, ".mtx");
    plan.keeps_c = plan.reads_c && (plan.verify || config->run.repeat + config->run.warmup > 1);
    plan.sequential = config->run.sequential == ON;
    return plan;
}

static int divisors_of(int number, int *divisors)
{
    int count = 0;
    for (int divisor = 1; divisor <= number / divisor; divisor++)
        if (number % divisor == 0)
            divisors[count++] = divisor;
    for (int i = count - 1; i >= 0; i--)
        if (divisors[i] != number / divisors[i])
            divisors[count++] = number / divisors[i];
    return count;
}

static bool allows(int64_t setting, int value)
{
    return setting == AUTO || setting == value;
}

static Label side_label(int64_t side)
{
    return side == AUTO ? label("auto") : label("%lld", (long long)side);
}

static bool refuse_grid(const Config *config, int ranks, const int *divisors, int count,
                        Status *status)
{
    char grids[400] = "";
    int64_t layers =
        config->grid.layers != AUTO && ranks % config->grid.layers == 0 ? config->grid.layers : 1;
    for (int i = 0; i < count; i++)
        if (ranks / layers % divisors[i] == 0)
            text_append(grids, sizeof grids, "%s%d x %lld", i ? ", " : "", divisors[i],
                        (long long)(ranks / layers / divisors[i]));
    const char *key = config->grid.cols != AUTO ? "grid.cols" : "grid.layers";
    return status_fail(
        status, EXIT_INPUT,
        "%s: a grid of %s x %s with %s layers does not match %d ranks; grids that do, "
        "with layers = %lld: %s. Or leave the grid on auto",
        config_place(config, config->grid.rows != AUTO ? "grid.rows" : key),
        side_label(config->grid.rows).text, side_label(config->grid.cols).text,
        side_label(config->grid.layers).text, ranks, (long long)layers, grids);
}

// A plan that fits beats one that does not. Among those that do not, the smallest is the one to
// report.
static double score_of(Plan *plan, const Config *config, const Site *site)
{
    return complete_plan(plan, config, site) ? -1 / cost_time(plan, site).total
                                             : cost_memory(plan, site).node;
}

bool plan_make(const Config *config, const Site *site, Plan *plan, Status *status)
{
    int divisors[MOST_DIVISORS], count = divisors_of(site->ranks, divisors);
    bool flat =
        config->grid.layers == AUTO && config->grid.rows != AUTO && config->grid.cols != AUTO;
    double best = INFINITY;
    Plan trial = plan_outline(config, site);
    Layout *layout = &trial.layout;
    for (int i = 0; i < count; i++)
        for (int j = 0; j < count && divisors[j] <= site->ranks / divisors[i]; j++) {
            layout->layers = divisors[i];
            layout->cols = divisors[j];
            layout->rows = site->ranks / layout->layers / layout->cols;
            if (layout_ranks(layout) != site->ranks ||
                !allows(flat ? 1 : config->grid.layers, layout->layers) ||
                !allows(config->grid.rows, layout->rows) ||
                !allows(config->grid.cols, layout->cols))
                continue;
            double score = score_of(&trial, config, site);
            if (score < best) {
                best = score;
                *plan = trial;
            }
        }
    if (best == INFINITY)
        return refuse_grid(config, site->ranks, divisors, count, status);
    if (config->run.sequential == AUTO && plan->root_populates) {
        double flops = element_flops(plan->type, layout->m, layout->n, layout->k);
        plan->sequential = true;
        plan->sequential = flops / (site->flop_rate * site->threads) <= LONGEST_BASELINE_SECONDS &&
                           cost_fits(plan, site);
    }
    return true;
}

static bool would_fit(const Config *config, const Site *site, const Plan *chosen)
{
    Plan plan = plan_outline(config, site);
    plan.layout.rows = chosen->layout.rows;
    plan.layout.cols = chosen->layout.cols;
    plan.layout.layers = chosen->layout.layers;
    return complete_plan(&plan, config, site);
}

static int64_t largest_cube(Config *trial, const Site *site, const Plan *plan)
{
    int64_t size = 0;
    for (int64_t step = (int64_t)1 << 26; step > 0; step /= 2) {
        trial->matrix.m = trial->matrix.n = trial->matrix.k = size + step;
        size += would_fit(trial, site, plan) ? step : 0;
    }
    return size;
}

bool plan_check_memory(const Config *config, const Site *site, const Plan *plan, Status *status)
{
    if (cost_fits(plan, site))
        return true;
    MemoryCost memory = cost_memory(plan, site);
    bool by_node = memory.node > site->node_memory;
    double needed = by_node ? memory.node : memory.root,
           limit = by_node ? site->node_memory : site->rank_memory;
    Config *trial = allocate(1, sizeof *trial);
    *trial = *config;
    trial->matrix.populate = POPULATE_LOCAL;
    trial->run.sequential = OFF;
    bool fits_spread_out = would_fit(trial, site, plan);
    *trial = *config;
    int64_t cube = largest_cube(trial, site, plan);
    free(trial);
    Label sizes = cube > 0 ? label("m = n = k up to %lld, or more nodes", (long long)cube)
                           : label("nothing; raise the limit");
    const char *source = config->run.memory != AUTO ? "run.memory" : "free memory and cgroup";
    return status_fail(
        status, EXIT_MACHINE,
        "not enough memory: this needs %s (%.0f bytes) on one %s, and %s (%.0f bytes) "
        "is available (%s). What would fit: %s%s",
        label_bytes(needed).text, needed, by_node ? "node" : "rank", label_bytes(limit).text, limit,
        by_node ? source : "ulimit",
        fits_spread_out ? "these sizes with matrix.populate = local and no sequential baseline, "
                        : "",
        sizes.text);
}
