#include "app/job/forecast.h"

#include <math.h>
#include <stdlib.h>

#include "comm/factor/lu.h"
#include "comm/factor/sweep.h"
#include "comm/factor/triangular.h"
#include "comm/summa/level3.h"
#include "instrument/base/memory.h"

// A step's depth does not depend on the block, so a short one costs little, and it keeps the ranks'
// shares of a triangle even.
static int64_t best_block(const Grid *grid)
{
    enum { LONGEST = 64, SHORTEST = 8, ROUNDS = 16 };
    int64_t block = LONGEST, owners = max64(grid->rows.size, grid->cols.size);
    while (block > SHORTEST && block * owners * ROUNDS > max64(grid->m, grid->n))
        block /= 2;
    return block;
}

bool forecast_grid(const Settings *settings, int ranks, Grid *grid)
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

// Rank 0's part, with no memory behind it.
static Matrix outline(Task task, const Plan *plan, Operand operand)
{
    Layout layout = task_layout(task, &plan->grid, operand);
    return matrix_new(plan->type,
                      (Layout){distribution_normal(layout.rows), distribution_normal(layout.cols)},
                      0, &(Arena){0});
}

// The forecast so far, and the task's matrices.
typedef struct {
    Forecast *forecast;
    Task task;
    Plan *plan;
    Executor executor;
    Matrix a, c;
} Outlook;

static void count_in(void *data, const Plan *part)
{
    Outlook *outlook = data;
    Forecast *forecast = outlook->forecast;
    const Machine *machine = outlook->executor.planner.problem.machine;
    Workspace *most = &forecast->workspace;
    Plan aligned = plan_aligned(part);
    if (forecast->steps == 0) {
        outlook->plan->panel = part->panel;
        outlook->plan->slots = part->slots;
    }
    forecast->steps += (double)plan_steps(part, (Position){0});
    // The multiplies of a solve with few right-hand sides are nothing beside a factorization.
    if (!operation_factors(task_operation(outlook->task)))
        forecast->moves_work |= part->moves[OPERAND_C];
    most->own =
        fmax(most->own, (part->node_bytes - part->ring_bytes + outlook->executor.needed.scratch) /
                            machine->ranks_per_node);
    Workspace workspace = cost_workspace(&aligned, machine);
    most->rings = fmax(most->rings, workspace.rings);
    most->ring_share = fmax(most->ring_share, workspace.ring_share);
}

static void multiply(void *data)
{
    Outlook *outlook = data;
    Gemm gemm = {1, 0, {outlook->a, outlook->c, outlook->c}};
    if (operation_is_rank_update(task_operation(outlook->task))) {
        gemm.of[OPERAND_B] = matrix_transposed(&outlook->a);
    } else if (outlook->task.letters.side == 'R') {
        gemm.of[OPERAND_B] = outlook->a;
        gemm.of[OPERAND_A] = outlook->c;
    }
    level3_multiply(&outlook->executor, &gemm, false);
}

static void note_borrowing(Outlook *outlook, const Matrix *target)
{
    outlook->forecast->moves_work |= !sweep_works_in_place(&outlook->executor, target);
}

static void factor(void *data)
{
    Outlook *outlook = data;
    Matrix a = outline(outlook->task, outlook->plan, OPERAND_A);
    note_borrowing(outlook, &a);
    if (task_operation(outlook->task)->pivots)
        factor_lu(&outlook->executor, &a, NULL);
    else
        factor_cholesky(&outlook->executor, &outlook->a);
}

static void solve(void *data)
{
    Outlook *outlook = data;
    const MatrixOperation *operation = task_operation(outlook->task);
    note_borrowing(outlook, &outlook->c);
    if (operation->pivots)
        solve_with_lu(&outlook->executor, &outlook->a, NULL, &outlook->c);
    else if (operation_factors(operation))
        solve_with_cholesky(&outlook->executor, &outlook->a, &outlook->c);
    else
        (outlook->task.letters.side == 'R' ? solve_right : solve_left)(&outlook->executor, 1,
                                                                       &outlook->a, &outlook->c);
}

Forecast forecast_make(Task task, Plan *plan, const Settings *settings, const Machine *machine,
                       double memory)
{
    const Grid *grid = &plan->grid;
    Forecast forecast = {*settings, memory, machine->flop_rate, machine->within_node,
                         .between_nodes = machine->between_nodes};
    const MatrixOperation *operation = task_operation(task);
    // A sweep runs on the matrices' own grid in any case, and a solve's multiplies need layers.
    forecast.settings.rows = operation->solves ? AUTO : grid->rows.size;
    forecast.settings.cols = operation->solves ? AUTO : grid->cols.size;
    forecast.settings.layers = operation->solves ? AUTO : 1;
    forecast.settings.block = forecast.settings.kblock = AUTO;
    if (plan->idle)
        return forecast;
    // Links between nodes may prove slow, and LU then needs room for a whole panel.
    World world = {.size = machine->ranks,
                   .largest_node = machine->ranks_per_node,
                   .slow_links = machine->ranks > machine->ranks_per_node};
    Planner planner = {{.settings = forecast.settings,
                        .machine = machine,
                        .has_layouts = true,
                        .dims = {grid->rows, grid->cols, grid->layers}},
                       .cache = allocate(1, sizeof *planner.cache),
                       .key = 1,
                       .may_cut = true};
    Matrix a = outline(task, plan, OPERAND_A), c = outline(task, plan, OPERAND_C);
    Outlook outlook = {&forecast,
                       task,
                       plan,
                       {.world = &world,
                        .status = &(Status){0},
                        .planner = planner,
                        .kernel = &(Microkernel){0},
                        .blocking = &machine->blocking,
                        .threads = machine->threads,
                        .memory = memory},
                       task_matrix(task, OPERAND_A, &a),
                       task_matrix(task, OPERAND_C, &c)};
    Foresight foresight = {count_in, &outlook};
    if (operation_factors(operation))
        executor_foresee(&outlook.executor, factor, &outlook, foresight);
    executor_foresee(&outlook.executor, operation->solves ? solve : multiply, &outlook, foresight);
    free(planner.cache);
    return forecast;
}
