#include "app/job/forecast.h"

#include <math.h>
#include <stdlib.h>

#include "comm/factor/lu.h"
#include "comm/factor/sweep.h"
#include "comm/plan/sweep_plan.h"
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

static void count_in(Forecast *forecast, Plan *whole, const Plan *part, const Machine *machine)
{
    Workspace *most = &forecast->workspace;
    Plan aligned = plan_aligned(part);
    if (forecast->steps == 0) {
        whole->panel = part->panel;
        whole->slots = part->slots;
    }
    forecast->steps += (double)plan_steps(part, (Position){0});
    forecast->moves_work |= part->moves[OPERAND_C];
    most->own = fmax(most->own, (part->node_bytes - part->ring_bytes) / machine->ranks_per_node);
    Workspace workspace = cost_workspace(&aligned, machine);
    most->rings = fmax(most->rings, workspace.rings);
    most->ring_share = fmax(most->ring_share, workspace.ring_share);
}

static void forecast_product(Forecast *forecast, Task task, Plan *plan, Planner *planner)
{
    Matrix a = outline(task, plan, OPERAND_A), c = outline(task, plan, OPERAND_C);
    Gemm gemm = {1, 0, {task_matrix(task, OPERAND_A, &a), c, task_matrix(task, OPERAND_C, &c)}};
    Slabs slabs;
    if (operation_is_rank_update(task_operation(task))) {
        gemm.of[OPERAND_B] = matrix_transposed(&gemm.of[OPERAND_A]);
    } else if (task.letters.side == 'R') {
        gemm.of[OPERAND_B] = gemm.of[OPERAND_A];
        gemm.of[OPERAND_A] = c;
    }
    planner->cache = allocate(1, sizeof *planner->cache);
    bool found = slabs_choose(planner, &gemm, 0, &slabs, &(Status){0});
    for (int64_t index = 0; found && index < slabs_count(&slabs); index++) {
        Slab slab;
        slabs_at(&slabs, index, 0, &slab);
        count_in(forecast, plan, slab_plan(planner, &slab, &(uint64_t){0}),
                 planner->problem.machine);
    }
    free(planner->cache);
}

static void count_sweep(Forecast *forecast, Plan *plan, Executor *executor, const Matrix *target)
{
    const Problem *problem = &executor->planner.problem;
    if (matrix_rows(target) == 0 || matrix_cols(target) == 0)
        return;
    Matrix borrowed = sweep_borrow(executor, target);
    Plan sweep = sweep_plan(problem, plan->type, &borrowed.layout, plan->grid.k, 0);
    sweep.moves[OPERAND_C] = !layouts_match(&borrowed.layout, &target->layout);
    count_in(forecast, plan, &sweep, problem->machine);
    executor->scratch = (Scratch){0};
}

// An executor that only measures goes through an algorithm without touching a matrix.
static void forecast_solve(Forecast *forecast, Task task, Plan *plan, const Planner *planner)
{
    const MatrixOperation *operation = task_operation(task);
    const Machine *machine = planner->problem.machine;
    Matrix a = outline(task, plan, OPERAND_A), x = outline(task, plan, OPERAND_C);
    // Links between nodes may prove slow, and LU then needs room for a whole panel.
    World world = {.size = machine->ranks,
                   .largest_node = machine->ranks_per_node,
                   .slow_links = machine->ranks > machine->ranks_per_node};
    Executor executor = {
        .world = &world, .planner = *planner, .memory = forecast->memory, .stage = MEASURING};
    if (operation->pivots) {
        factor_lu(&executor, &a, NULL);
        solve_with_lu(&executor, &a, NULL, &x);
    }
    executor.planner.problem.memory -= executor.needed.scratch;
    if (operation_factors(operation)) {
        count_sweep(forecast, plan, &executor, &a);
        count_sweep(forecast, plan, &executor, &x);
    }
    count_sweep(forecast, plan, &executor, &x);
    forecast->workspace.own += executor.needed.scratch / machine->ranks_per_node;
}

Forecast forecast_make(Task task, Plan *plan, const Settings *settings, const Machine *machine,
                       double memory)
{
    const Grid *grid = &plan->grid;
    Forecast forecast = {*settings, memory, machine->flop_rate, machine->within_node,
                         .between_nodes = machine->between_nodes};
    forecast.settings.rows = grid->rows.size;
    forecast.settings.cols = grid->cols.size;
    forecast.settings.layers = 1;
    forecast.settings.block = forecast.settings.kblock = AUTO;
    Planner planner = {{.settings = forecast.settings,
                        .machine = machine,
                        .has_layouts = true,
                        .dims = {grid->rows, grid->cols, grid->layers},
                        .memory = memory},
                       .key = 1,
                       .may_cut = true};
    if (plan->idle)
        return forecast;
    if (task_operation(task)->solves)
        forecast_solve(&forecast, task, plan, &planner);
    else
        forecast_product(&forecast, task, plan, &planner);
    return forecast;
}
