#include "comm/factor/sweep.h"

#include <math.h>

#include "comm/plan/sweep_plan.h"
#include "comm/ranks/failure.h"
#include "instrument/region.h"
#include "kernels/product/pack.h"

// The local product writes columns, so for a target that is stored transposed A and B change
// places.
static Operand operand_of(const Sweep *sweep, PanelKind kind)
{
    return (kind == ROW_PANEL) != sweep->target.transposed ? OPERAND_B : OPERAND_A;
}

// The target, turned so that a panel of this kind is some of its columns.
static Matrix oriented(const Matrix *matrix, PanelKind kind)
{
    return kind == ROW_PANEL ? matrix_transposed(matrix) : *matrix;
}

static Range step_at(const Sweep *sweep, int64_t index)
{
    Range step = range_common((Range){index * sweep->depth, (index + 1) * sweep->depth},
                              (Range){0, sweep->extent});
    return sweep->panel.backward ? (Range){sweep->extent - step.end, sweep->extent - step.first}
                                 : step;
}

Range sweep_trailing(const Sweep *sweep, Range step)
{
    if (sweep->panel.two_sided_step)
        step = (Range){step.end, step.first};
    return sweep->panel.backward ? (Range){0, step.first}
                                 : (Range){step.end, matrix_cols(&sweep->target)};
}

// The target's rows in a step's column panel, or its columns in the row panel.
static Range span_of(const Sweep *sweep, PanelKind kind, Range step)
{
    if (kind == ROW_PANEL || sweep->panel.two_sided_step)
        return sweep_trailing(sweep, step);
    return (Range){sweep->panel.factors ? step.end : 0, matrix_rows(&sweep->target)};
}

// How many columns of a panel each column of a step makes.
static int64_t widening(const Sweep *sweep)
{
    return sweep->panel.two_sided_step ? 2 : 1;
}

static Range local_span(const Sweep *sweep, PanelKind kind, Range step)
{
    Part part = sweep->target.part;
    return axis_local_range(kind == ROW_PANEL ? part.cols : part.rows, span_of(sweep, kind, step));
}

static void shape_panels(Sweep *sweep, Range step)
{
    int rank = sweep->executor->world->rank;
    int64_t depth = widening(sweep) * range_length(step);
    Distribution along_k = distribution_replicated(depth);
    sweep->diagonal = matrix_in(sweep->memory[COLUMN_PANEL], (Layout){along_k, along_k}, rank);
    for (PanelKind kind = COLUMN_PANEL; kind < PANEL_KINDS; kind++) {
        Layout layout = oriented(&sweep->target, kind).layout;
        View memory = sweep->memory[kind];
        Distribution rows = distribution_within(layout.rows, span_of(sweep, kind, step));
        rows.ranges = layout.cols.fast;
        rows.local_unit = sweep->units[kind];
        sweep->shares[kind] =
            matrix_in(view_block(memory, kind == COLUMN_PANEL ? depth : 0, 0, memory.rows, depth),
                      (Layout){rows, along_k}, rank);
    }
}

void sweep_move(Sweep *sweep, const GridDim *dim, const Matrix *to, const Matrix *from)
{
    Executor *executor = sweep->executor;
    Mover mover = executor_mover(executor, sweep->for_moving);
    if (dim)
        mover.line = grid_line_along(*dim, executor->world->rank);
    executor->account->total.network_bytes += redistribute(&mover, to, 0, 1, from);
}

void sweep_fetch_diagonal(Sweep *sweep, const Matrix *matrix, Range step)
{
    int rank = sweep->executor->world->rank;
    GridDim down = sweep->target.layout.rows.fast, across = sweep->target.layout.cols.fast;
    Matrix block = matrix_block(matrix, rank, step, step);
    if (down.size == 1 || across.size == 1) {
        sweep_move(sweep, NULL, &sweep->diagonal, &block);
        return;
    }
    // By way of the process rows, so that its few owners do not each send to every rank.
    int64_t depth = range_length(step);
    Layout by_rows = {distribution_cyclic(depth, (Cycle){ceil_div(depth, down.size), 0}, down),
                      distribution_replicated(depth)};
    Matrix halfway =
        matrix_in(view_padded(sweep->tools.spare, block.view.type, depth, depth), by_rows, rank);
    sweep_move(sweep, NULL, &halfway, &block);
    halfway.triangle = matrix_stored(&block);
    sweep_move(sweep, &down, &sweep->diagonal, &halfway);
}

void sweep_store_diagonal(Sweep *sweep, Range step)
{
    Matrix block = matrix_block(&sweep->target, sweep->executor->world->rank, step, step);
    sweep_move(sweep, &NO_DIM, &block, &sweep->diagonal);
}

void sweep_fetch_share(Sweep *sweep, PanelKind kind, const Matrix *matrix, Range step)
{
    Matrix whole = matrix_as(matrix, FORM_PLAIN, WHOLE), turned = oriented(&whole, kind);
    Matrix block =
        matrix_block(&turned, sweep->executor->world->rank, span_of(sweep, kind, step), step);
    sweep_move(sweep, matrix == &sweep->target ? &turned.layout.cols.fast : NULL,
               &sweep->shares[kind], &block);
}

void sweep_mirror_share(Sweep *sweep)
{
    Matrix conjugate = sweep->shares[COLUMN_PANEL];
    conjugate.view = view_transpose(view_adjoint(conjugate.view));
    sweep_move(sweep, NULL, &sweep->shares[ROW_PANEL], &conjugate);
}

static void count_panel(Sweep *sweep, int64_t index, double begin)
{
    double end = clock_now();
    sweep->executor->account->panel_seconds += end - begin;
    timeline_step("make panel", index, begin, end);
}

static void publish(Sweep *sweep, PanelKind kind, Range step)
{
    broadcast_publish(&sweep->pipeline.engine->broadcasts[operand_of(sweep, kind)],
                      sweep->shares[kind].view, range_length(local_span(sweep, kind, step)));
}

static void make_row_panel(Sweep *sweep, int64_t index)
{
    double begin = clock_now();
    sweep->panel.row_panel(sweep, step_at(sweep, index));
    count_panel(sweep, index, begin);
    publish(sweep, ROW_PANEL, step_at(sweep, index));
}

// Makes as much of a step's panels as can go ahead of the update. False when the sweep ends.
static bool look_ahead(Sweep *sweep, int64_t index)
{
    Range step = step_at(sweep, index);
    if (range_length(step) == 0)
        return false;
    double begin = clock_now();
    shape_panels(sweep, step);
    bool goes_on = sweep->panel.column_panel(sweep, step);
    count_panel(sweep, index, begin);
    if (goes_on)
        publish(sweep, COLUMN_PANEL, step);
    if (goes_on && !sweep->panel.swaps)
        make_row_panel(sweep, index);
    return goes_on;
}

// Every rank that owns some of a panel has it from the broadcast, so this needs no messages.
static void store(Sweep *sweep, PanelKind kind, Panel panel, int64_t index)
{
    Matrix target = oriented(&sweep->target, kind);
    Range step = step_at(sweep, index), cols = axis_local_range(target.part.cols, step);
    int64_t first_row = local_span(sweep, kind, step).first;
    double begin = clock_now();
    for (int64_t col = cols.first, count; col < cols.end; col += count) {
        count = axis_run(target.part.cols, col, cols.end);
        View place = view_block(target.view, first_row, col, panel.view.rows, count);
        Panel columns =
            panel_columns(panel, axis_global(target.part.cols, col) - step.first, count);
        if (columns.slivers.data)
            unpack_parallel(place, columns.slivers, sweep->executor->threads);
        else
            view_copy_parallel(place, columns.view, sweep->executor->threads);
    }
    count_panel(sweep, index, begin);
}

// `cols` count from the first trailing column that this rank has.
static void update(Sweep *sweep, int64_t index, const Panel panels[PANEL_KINDS], Range cols)
{
    Range step = step_at(sweep, index), rows = local_span(sweep, COLUMN_PANEL, step);
    int64_t first_col = local_span(sweep, ROW_PANEL, step).first;
    Range in_target = {first_col + cols.first, first_col + cols.end};
    if (range_length(cols) == 0)
        return;
    Panel down = panels[COLUMN_PANEL],
          across = panel_rows(panels[ROW_PANEL], cols.first, range_length(cols));
    if (sweep->target.transposed)
        pipeline_product(&sweep->pipeline, index, 0, -1, across, down, 1, (Band){in_target, rows});
    else
        pipeline_product(&sweep->pipeline, index, 0, -1, down, across, 1, (Band){rows, in_target});
}

static void sweep_steps(Sweep *sweep)
{
    Broadcast *broadcasts = sweep->pipeline.engine->broadcasts;
    bool backward = sweep->panel.backward;
    for (int64_t index = 0, goes_on = look_ahead(sweep, 0); goes_on; index++) {
        Panel panels[PANEL_KINDS];
        if (sweep->panel.swaps)
            make_row_panel(sweep, index);
        for (PanelKind kind = COLUMN_PANEL; kind < PANEL_KINDS; kind++) {
            panels[kind] = broadcast_get_published(&broadcasts[operand_of(sweep, kind)], index);
            if (kind == COLUMN_PANEL ? !sweep->panel.two_sided_step : sweep->panel.swaps)
                store(sweep, kind, panels[kind], index);
        }
        // The next step's columns are at one end of the trailing ones, and are cut off at a sliver.
        int64_t cols = panels[ROW_PANEL].view.rows, unit = sweep->units[ROW_PANEL];
        int64_t next =
            range_length(axis_local_range(sweep->target.part.cols, step_at(sweep, index + 1)));
        next = sweep->panel.two_sided_step ? cols : next;
        int64_t cut = backward ? (cols - next) / unit * unit : min64(cols, round_up(next, unit));
        Range ends[2] = {{0, cut}, {cut, cols}};
        update(sweep, index, panels, ends[backward]);
        goes_on = look_ahead(sweep, index + 1);
        update(sweep, index, panels, ends[!backward]);
        pipeline_release(&sweep->pipeline, index);
    }
}

static void arrange(Sweep *sweep, const Plan *plan, Arena *arena)
{
    const Executor *executor = sweep->executor;
    Position at = grid_position(&plan->grid, executor->world->rank);
    ProductSpec spec = plan_product_spec(plan, executor->blocking, executor->threads, at);
    int64_t depth = plan->panel, size = ELEMENTS[plan->type].size;
    for (PanelKind kind = COLUMN_PANEL; kind < PANEL_KINDS; kind++) {
        PanelShape shape = plan_panel_shape(plan, executor->blocking, operand_of(sweep, kind), at);
        int64_t rows = panel_largest_share(&shape) + (kind == COLUMN_PANEL ? depth : 0);
        sweep->units[kind] = panel_share_unit(&shape);
        sweep->memory[kind] =
            view_padded(arena_take(arena, view_padded_rows(plan->type, rows) * depth * size),
                        plan->type, rows, depth);
    }
    spec.kernel = *executor->kernel;
    spec.rows = sweep->memory[COLUMN_PANEL].rows;
    spec.cols = depth;
    spec.b_comes_packed = false;
    product_arrange(&sweep->product, &spec, arena);
    sweep->tools =
        (PanelTools){&sweep->product, arena_take(arena, solve_workspace_bytes(&spec, depth)),
                     arena_take(arena, view_padded_rows(plan->type, depth) * depth * size)};
    sweep->for_moving = arena_take(arena, sweep_moving_bytes(plan, executor->world->size));
}

int64_t sweep_most_depth(const Executor *executor)
{
    return executor->planner.problem.machine->blocking.depth;
}

int64_t sweep_run(Executor *executor, const Matrix *target, PanelStep panel)
{
    Sweep sweep = {executor, panel, *target,
                   .extent = panel.factors ? min64(matrix_rows(target), matrix_cols(target))
                                           : matrix_cols(target)};
    Matrix stored = target->transposed ? matrix_transposed(target) : *target;
    if (!executor_plans(executor) || matrix_rows(target) == 0 || sweep.extent == 0)
        return 0;
    Plan plan = sweep_plan(&executor->planner.problem, stored.view.type, &stored.layout,
                           widening(&sweep) * sweep.extent, 2 * panel.two_sided_step);
    Arena sizes = {0};
    sweep.depth = plan.panel / widening(&sweep);
    arrange(&sweep, &plan, &sizes);
    executor->spare = 0;
    uint64_t key = key_of_words(
        key_mix(executor->planner.key + plan.type, (uint64_t)(plan.grid.k << 11 | plan.panel)),
        &stored.layout, sizeof stored.layout);
    predict_sweep(executor->prediction, &plan, target, panel.factors, panel.swaps);
    if (!executor_arrange(executor, &plan, key, sizes.used))
        return sweep.depth;
    arrange(&sweep, &plan, &(Arena){executor->engine->workspace.data, 0});
    pipeline_open(&sweep.pipeline, executor->engine, executor->account,
                  &(Gemm){-1, 1, .of[OPERAND_C] = stored});
    wait_drives(pipeline_poll, &sweep.pipeline);
    sweep_steps(&sweep);
    wait_drives(NULL, NULL);
    pipeline_close(&sweep.pipeline);
    return sweep.depth;
}

// Blocks this long leave ranks idle once the trailing matrix has only a few of them.
static bool is_too_coarse(const Distribution *distribution)
{
    enum { LONG_BLOCK = 256, FEWEST_ROUNDS = 4 };
    int64_t block = distribution->cycle.block;
    return block > LONG_BLOCK && distribution->extent > LONG_BLOCK &&
           block * distribution->fast.size > distribution->extent / FEWEST_ROUNDS;
}

static bool works_in_place(const Executor *executor, const Matrix *matrix)
{
    const Layout *layout = &matrix->layout;
    bool copy_fits = executor_has_room_to_copy(executor, matrix);
    return distribution_is_cyclic(&layout->rows) && distribution_is_cyclic(&layout->cols) &&
           !(copy_fits && (is_too_coarse(&layout->rows) || is_too_coarse(&layout->cols)));
}

Matrix sweep_borrow(Executor *executor, const Matrix *matrix)
{
    enum { BLOCK = 32 };
    const GridDim *dims = executor->planner.problem.dims;
    if (works_in_place(executor, matrix))
        return *matrix;
    if (executor->prediction)
        executor->prediction->moves_result = true;
    GridDim across = {dims[1].size * dims[2].size, dims[1].stride};
    Matrix copy = executor_matrix(executor, matrix,
                                  (Layout){distribution_normal(distribution_cyclic(
                                               matrix_rows(matrix), (Cycle){BLOCK, 0}, dims[0])),
                                           distribution_normal(distribution_cyclic(
                                               matrix_cols(matrix), (Cycle){BLOCK, 0}, across))});
    executor_move(executor, &copy, 0, 1, matrix);
    return copy;
}

void sweep_give_back(Executor *executor, const Matrix *borrowed, const Matrix *matrix)
{
    if (!layouts_match(&borrowed->layout, &matrix->layout))
        executor_move(executor, matrix, 0, 1, borrowed);
}
