// Chooses how a task's matrices are laid out, and predicts what its calls will cost by going
// through their algorithms on an imagined context.
#include <math.h>
#include <stdlib.h>

#include "comm/plan/search.h"
#include "comm/task/invocation.h"

static const double UNLIMITED = 0x1p62;

// A step's depth does not depend on the block, so a short one costs little, and it keeps the ranks'
// shares of a triangle even.
static int64_t best_block(const Grid *grid)
{
    enum { LONGEST = 64, SHORTEST = 8, ROUNDS = 8 };
    int64_t block = LONGEST, owners = max64(grid->rows.size, grid->cols.size);
    while (block > SHORTEST && block * owners * ROUNDS > max64(grid->m, grid->n))
        block /= 2;
    return block;
}

// One layer, as square as the settings allow, with square blocks. False when they allow none.
static bool choose_flat_grid(const Settings *settings, int ranks, Grid *grid)
{
    int64_t rows = settings->rows;
    if (rows == AUTO && settings->cols != AUTO)
        rows = max64(1, ranks / settings->cols);
    // Rows are swapped and pivots are sought along a process column, so that is the shorter side.
    if (rows == AUTO)
        for (rows = (int64_t)sqrt(ranks); ranks % rows != 0;)
            rows--;
    if (rows * (settings->cols == AUTO ? ranks / rows : settings->cols) != ranks ||
        settings->layers > 1)
        return false;
    grid_set_sizes(grid, (int)rows, ranks / (int)rows, 1);
    grid->m_cycle = grid->n_cycle = grid->k_cycles[OPERAND_A] = grid->k_cycles[OPERAND_B] =
        (Cycle){settings->block == AUTO ? best_block(grid) : settings->block, 0};
    return true;
}

// With `timed`, the prediction has times and bytes at that machine's rates. Its steps are NaN when
// there is no memory to make it in.
static Prediction go_through(const TaskPlan *plan, const Machine *machine, const Machine *timed)
{
    const MatrixOperation *operation = task_operation(plan->task);
    const Grid *grid = &plan->summa.grid;
    ElementType type = plan->summa.type;
    Prediction prediction = {.machine = timed};
    Scalar alpha = 0, beta = 0;
    gridmul_context *context = calloc(1, sizeof *context);
    if (!context)
        return (Prediction){.steps = NAN};
    context_imagine(context, machine, type);
    context_set_grid(context, grid->rows.size, grid->cols.size, grid->layers.size);
    task_configure(context, plan, machine->threads, NULL);
    element_store(type, &alpha, !plan->summa.idle);
    Invocation with = {context, plan, &alpha, &beta, .pivots = NULL};
    for (int operand = 0; operand < OPERANDS; operand++)
        with.of[operand] = task_matrix(plan, operand);
    Arguments arguments = invocation_arguments(&with, true);
    if (operation_factors(operation))
        call_predict(context, operation->factor, &arguments, &prediction);
    bool moves_factors = prediction.moves_result;
    arguments = invocation_arguments(&with, false);
    call_predict(context, operation->result, &arguments, &prediction);
    // The multiplies of a solve with few right-hand sides are nothing beside a factorization.
    if (operation_factors(operation))
        prediction.moves_result = moves_factors;
    free(context);
    return prediction;
}

Prediction task_predict(const TaskPlan *plan, const Machine *machine)
{
    Prediction prediction =
        isnan(plan->steps) ? (Prediction){.steps = NAN} : go_through(plan, machine, machine);
    if (isnan(prediction.steps))
        return (Prediction){machine, .time = {NAN, NAN, NAN, NAN}, NAN, NAN, NAN, .steps = NAN};
    return prediction;
}

static void plan_within(double memory, const Machine *machine, TaskPlan *plan)
{
    plan->memory = memory;
    plan->is_cut = memory < UNLIMITED;
    Prediction prediction = go_through(plan, machine, NULL);
    plan->workspace = prediction.workspace;
    plan->steps = prediction.steps;
    plan->moves_work = prediction.moves_result;
    if (prediction.steps > 0) {
        plan->summa.panel = prediction.panel;
        plan->summa.slots = prediction.slots;
    }
}

// The matrices get one flat grid, and each of the task's calls then makes its own plans.
static bool plan_on_flat_grid(const TaskRequest *request, const Machine *machine, TaskPlan *plan)
{
    // No rank holds this much, and planning takes longer as the matrices grow.
    const double most_entries = 0x1p41;
    double m = (double)request->m, n = (double)request->n, k = (double)request->k;
    bool sweeps = task_operation(plan->task)->solves || task_operation(plan->task)->result == TRMM;
    Settings *settings = &plan->settings;
    Plan *summa = &plan->summa;
    *summa = (Plan){.grid = {.m = request->m, .n = request->n, .k = request->k},
                    .type = request->type,
                    .panel = settings->panel};
    if (!choose_flat_grid(settings, machine->ranks, &summa->grid))
        return false;
    summa->idle = request->alpha_is_zero || task_flops(plan) == 0;
    plan_apply_settings(summa, settings, machine);
    // A sweep runs on the matrices' own grid in any case, and the multiplies beside it need layers.
    settings->rows = sweeps ? AUTO : summa->grid.rows.size;
    settings->cols = sweeps ? AUTO : summa->grid.cols.size;
    settings->layers = sweeps ? AUTO : 1;
    settings->block = settings->kblock = AUTO;
    plan->steps = NAN;
    double room = request->fit(request->data, machine, plan).room;
    if ((m * n + m * k + k * n) / machine->ranks > most_entries ||
        (room < 0 && request->only_to_size))
        return true;
    plan_within(UNLIMITED, machine, plan);
    if (request->may_cut && room > 0 && request->fit(request->data, machine, plan).load > 1)
        plan_within(room, machine, plan);
    return true;
}

static void adopt(const Plan *summa, const Machine *machine, TaskPlan *plan)
{
    plan->summa = *summa;
    plan->workspace = cost_workspace(summa, machine);
    plan->steps = (double)plan_steps(summa, (Position){0});
}

static double memory_load(const Problem *problem, const Plan *summa)
{
    const TaskRequest *request = problem->context;
    TaskPlan plan = {.task = request->task};
    adopt(summa, problem->machine, &plan);
    return request->fit(request->data, problem->machine, &plan).load;
}

static gridmul_link rates_of(Link link)
{
    return (gridmul_link){link.latency, link.measured ? link.bandwidth : 0, link.core_cost};
}

bool task_plan(const TaskRequest *request, const Machine *machine, TaskPlan *plan)
{
    *plan = (TaskPlan){request->task,
                       .settings = request->settings,
                       UNLIMITED,
                       machine->flop_rate / (ELEMENTS[request->type].single ? 2 : 1),
                       rates_of(machine->within_node),
                       rates_of(machine->between_nodes)};
    if (operation_is_gemm(task_operation(request->task))) {
        // It is one multiply, so the search can choose the layouts too.
        Best best = plan_search(&(Problem){request->type, request->m, request->n, request->k,
                                           .idle = request->m == 0 || request->n == 0 ||
                                                   request->k == 0 || request->alpha_is_zero,
                                           .settings = request->settings, .machine = machine,
                                           .memory_load = memory_load, .context = request});
        if (best.found)
            adopt(&best.plan, machine, plan);
        return best.found;
    }
    return plan_on_flat_grid(request, machine, plan);
}
