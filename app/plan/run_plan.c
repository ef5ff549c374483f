#include "app/plan/run_plan.h"

#include <math.h>
#include <stdlib.h>

#include "comm/task/task.h"
#include "comm/task/toolkit.h"
#include "instrument/base/memory.h"
#include "instrument/base/text.h"

// The program, its libraries, MPI's own buffers and the rounding to huge pages.
static const double BASE_BYTES = 26e6, SEQUENTIAL_BYTES = 12e6;
static const double LONGEST_BASELINE_SECONDS = 3;

Layout plan_stored_layout(const RunPlan *plan, Operand operand, bool whole)
{
    Layout layout = task_layout(&plan->library, operand);
    return whole ? layout_on_one_rank(layout.rows.extent, layout.cols.extent, 0, 1) : layout;
}

// Of rank 0's part, or with a rank of -1 of the whole.
static double stored_bytes(const RunPlan *plan, Operand operand, int rank)
{
    ElementType type = plan->library.summa.type;
    Layout layout = plan_stored_layout(plan, operand, rank < 0);
    Part part = layout_part(&layout, 0);
    int64_t rows = axis_count(part.rows);
    return (double)(rank < 0 || rows == 0 ? rows : view_padded_rows(type, rows)) *
           (double)axis_count(part.cols) * (double)ELEMENTS[type].size;
}

MemoryCost plan_memory(const RunPlan *plan, const Machine *machine)
{
    double whole_c = stored_bytes(plan, OPERAND_C, -1), own_c = stored_bytes(plan, OPERAND_C, 0);
    double inputs = stored_bytes(plan, OPERAND_A, -1) + stored_bytes(plan, OPERAND_B, -1) +
                    plan->reads_c * whole_c;
    // Beyond this the exact arithmetic would overflow, and the answer is plain anyway.
    if ((inputs + whole_c) / machine->ranks > 0x1p52) {
        double share = (inputs + !plan->reads_c * whole_c) / machine->ranks;
        return (MemoryCost){share, share, share * machine->ranks_per_node};
    }
    double parts = stored_bytes(plan, OPERAND_A, 0) + stored_bytes(plan, OPERAND_B, 0) + own_c;
    Workspace workspace = plan->library.workspace;
    double other =
        BASE_BYTES + parts + workspace.own + workspace.rings + plan->keeps_c * own_c +
        plan->keeps_a * stored_bytes(plan, OPERAND_A, 0) +
        plan_operation(plan)->pivots * (double)plan->library.summa.grid.k * sizeof(int64_t) +
        plan->verify * task_checking_bytes(&plan->library);
    // A lone rank multiplies the root's copies where they are.
    bool copies = machine->ranks > 1;
    double root = other + (plan->root_gathers && copies) *
                              (whole_c + (double)redistribute_bytes(machine->ranks, whole_c));
    if (plan->root_populates && copies)
        root = fmax(root, BASE_BYTES + inputs + parts);
    if (plan->sequential)
        root = fmax(root, BASE_BYTES + inputs + whole_c) + SEQUENTIAL_BYTES;
    double node = root + (machine->ranks_per_node - 1) * other -
                  machine->ranks_per_node * (workspace.rings - workspace.ring_share);
    return (MemoryCost){root, other, node};
}

// `data` is the run's plan, of which the library's part is still being chosen.
static Fit fit_of(const void *data, const Machine *machine, const TaskPlan *library)
{
    RunPlan plan = *(const RunPlan *)data;
    plan.library = *library;
    MemoryCost memory = plan_memory(&plan, machine);
    return (Fit){fmax(memory.node / fmax(1, machine->node_memory),
                      memory.root / fmax(1, machine->rank_memory)),
                 floor(fmin(machine->node_memory - memory.node,
                            (machine->rank_memory - memory.root) * machine->ranks_per_node))};
}

bool plan_fits(const RunPlan *plan, const Machine *machine)
{
    return fit_of(plan, machine, &plan->library).load <= 1;
}

// A search for the largest size that fits has no use for the details of one that does not.
typedef enum { TO_FOLLOW, TO_SIZE } PlanUse;

// False when the settings allow no grid.
static bool plan_best(const Config *config, const Machine *machine, PlanUse use, RunPlan *plan)
{
    const MatrixOperation *operation = task_operation(task_of(config));
    *plan = (RunPlan){.sequential = config->run.sequential == ON && operation_is_gemm(operation),
                      .verify = config->run.verify,
                      .root_populates = config->matrix.populate == POPULATE_ROOT,
                      .reads_c = config->matrix.beta != 0 || (operation_is_rank_update(operation) &&
                                                              config->matrix.files[OPERAND_C][0])};
    plan->root_gathers =
        plan->root_populates || (config->output.c[0] && !text_ends_with(config->output.c, ".npy"));
    bool looks_back = plan->verify || config->run.repeat + config->run.warmup > 1 ||
                      isfinite(config->run.seconds);
    plan->keeps_c = looks_back && config->matrix.beta != 0;
    plan->keeps_a =
        looks_back && operation_factors(operation) && config->matrix.files[OPERAND_A][0];
    // A share of memory is there to measure speed, so it does not buy size with shorter panels.
    TaskRequest request = {task_of(config),
                           (ElementType)config->matrix.type,
                           config->matrix.m,
                           config->matrix.n,
                           config->matrix.k,
                           config->matrix.alpha == 0,
                           {config->grid.rows, config->grid.cols, config->grid.layers,
                            config->grid.block, config->grid.kblock, config->grid.threads,
                            config->summa.panel, config->summa.overlap, config->summa.transport,
                            config->summa.kernel, config->summa.strassen},
                           .may_cut = config->matrix.size.count != SHARE_OF_MEMORY,
                           .only_to_size = use == TO_SIZE,
                           fit_of,
                           plan};
    return task_plan(&request, machine, &plan->library);
}

static Label side_label(int64_t side)
{
    return side == AUTO ? label("auto") : label("%lld", (long long)side);
}

static bool refuse_grid(const Config *config, int ranks, Status *status)
{
    char grids[400] = "";
    int64_t layers =
        config->grid.layers != AUTO && ranks % config->grid.layers == 0 ? config->grid.layers : 1;
    for (int rows = 1; rows <= ranks / layers; rows++)
        if (ranks / layers % rows == 0)
            text_append(grids, sizeof grids, "%s%d x %lld", rows > 1 ? ", " : "", rows,
                        (long long)(ranks / layers / rows));
    const char *key = config->grid.cols != AUTO ? "grid.cols" : "grid.layers";
    return status_fail(
        status, EXIT_INPUT,
        "%s: a grid of %s x %s with %s layers does not match %d ranks; grids that do, "
        "with layers = %lld: %s. Or leave the grid on auto",
        config_place(config, config->grid.rows != AUTO ? "grid.rows" : key),
        side_label(config->grid.rows).text, side_label(config->grid.cols).text,
        side_label(config->grid.layers).text, ranks, (long long)layers, grids);
}

// Sets the sizes that go by a share of memory to the largest that fit in it.
static bool fill_share(Config *config, const Machine *share, Status *status)
{
    int64_t *sizes[] = {&config->matrix.m, &config->matrix.n, &config->matrix.k}, largest = 0;
    bool by_share[COUNT_OF(sizes)], any = false, has_grid = false;
    RunPlan plan;
    for (int i = 0; i < COUNT_OF(sizes); i++)
        any |= by_share[i] = *sizes[i] == SHARE_OF_MEMORY;
    for (int64_t step = (int64_t)1 << 32; step >= 0 && any; step = step ? step / 2 : -1) {
        for (int i = 0; i < COUNT_OF(sizes); i++)
            *sizes[i] = by_share[i] ? largest + step : *sizes[i];
        has_grid = plan_best(config, share, TO_SIZE, &plan);
        largest += has_grid && plan_fits(&plan, share) ? step : 0;
    }
    return !has_grid || largest > 0 ||
           status_fail(status, EXIT_MACHINE,
                       "not enough memory: %s leaves %s on a node, in which nothing fits",
                       config_place(config, "matrix.size"), label_bytes(share->node_memory).text);
}

bool plan_make(Config *config, const Machine *machine, RunPlan *plan, Status *status)
{
    const Grid *grid = &plan->library.summa.grid;
    Machine within = *machine;
    if (config->matrix.size.count == SHARE_OF_MEMORY) {
        within.node_memory *= config->matrix.size.share;
        within.rank_memory *= config->matrix.size.share;
    }
    if (!fill_share(config, &within, status))
        return false;
    if (!plan_best(config, &within, TO_FOLLOW, plan))
        return refuse_grid(config, machine->ranks, status);
    if (config->run.sequential == AUTO && plan->root_populates &&
        operation_is_gemm(plan_operation(plan))) {
        double flops = element_flops(plan->library.summa.type, grid->m, grid->n, grid->k);
        plan->sequential = true;
        plan->sequential =
            flops / (machine->flop_rate * machine->threads) <= LONGEST_BASELINE_SECONDS &&
            plan_fits(plan, &within);
    }
    return true;
}

static bool would_fit(Config *trial, const Machine *machine, const RunPlan *chosen)
{
    RunPlan plan;
    trial->grid.rows = chosen->library.summa.grid.rows.size;
    trial->grid.cols = chosen->library.summa.grid.cols.size;
    trial->grid.layers = chosen->library.summa.grid.layers.size;
    return plan_best(trial, machine, TO_SIZE, &plan) && plan_fits(&plan, machine);
}

static int64_t largest_cube(Config *trial, const Machine *machine, const RunPlan *plan)
{
    int64_t size = 0;
    for (int64_t step = (int64_t)1 << 26; step > 0; step /= 2) {
        trial->matrix.m = trial->matrix.k = size + step;
        if (task_scales(plan->library.task, SIZE_N))
            trial->matrix.n = size + step;
        size += would_fit(trial, machine, plan) ? step : 0;
    }
    return size;
}

bool plan_check_memory(const Config *config, const Machine *machine, const RunPlan *plan,
                       Status *status)
{
    if (plan_fits(plan, machine))
        return true;
    MemoryCost memory = plan_memory(plan, machine);
    bool by_node = memory.node > machine->node_memory;
    double needed = by_node ? memory.node : memory.root,
           limit = by_node ? machine->node_memory : machine->rank_memory;
    Config *trial = allocate(1, sizeof *trial);
    *trial = *config;
    trial->matrix.populate = POPULATE_LOCAL;
    trial->run.sequential = OFF;
    bool fits_spread_out = would_fit(trial, machine, plan);
    *trial = *config;
    int64_t cube = largest_cube(trial, machine, plan);
    free(trial);
    Label sizes = cube > 0 ? label("%s up to %lld, or more nodes",
                                   task_scales(plan->library.task, SIZE_N) ? "m = n = k" : "m",
                                   (long long)cube)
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
