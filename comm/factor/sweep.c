#include "comm/factor/sweep.h"

#include <math.h>

#include "comm/plan/sweep_cost.h"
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

// A backward sweep starts with the short step, so that its steps too begin where blocks do.
static Range step_at(const Sweep *sweep, int64_t index)
{
    if (sweep->rule.backward)
        index = ceil_div(sweep->rule.extent, sweep->depth) - 1 - index;
    return range_common((Range){index * sweep->depth, (index + 1) * sweep->depth},
                        (Range){0, sweep->rule.extent});
}

Range sweep_span(const Sweep *sweep, PanelKind kind, Range step)
{
    return span_range(sweep->rule.panels[kind].span, sweep->rule.backward, step,
                      kind == ROW_PANEL ? matrix_cols(&sweep->target) : matrix_rows(&sweep->target),
                      sweep->rule.panels[kind].bandwidth);
}

static Range local_span(const Sweep *sweep, PanelKind kind, Range step)
{
    Part part = sweep->target.part;
    return axis_local_range(kind == ROW_PANEL ? part.cols : part.rows,
                            sweep_span(sweep, kind, step));
}

// How a matrix spreads the indices that the steps go over.
static const Distribution *along_steps(const Matrix *matrix, PanelKind kind)
{
    return kind == ROW_PANEL ? &matrix->layout.rows : &matrix->layout.cols;
}

static bool is_mirrored(const Sweep *sweep, PanelKind kind)
{
    const Matrix *source = sweep->rule.panels[kind].source;
    return !source ||
           along_steps(source, kind)->fast.stride != along_steps(&sweep->target, kind)->fast.stride;
}

// The coordinate, along the lines that a panel passes through, of the ranks that hold its start.
// The column panel's makers work together, so they are the same in every line.
static int lead_of(const Sweep *sweep, PanelKind kind, Range step)
{
    const Matrix *source = sweep->rule.panels[kind].source;
    GridDim line = along_steps(&sweep->target, kind)->fast;
    if (is_mirrored(sweep, kind))
        return kind == ROW_PANEL ? LEAD_IS_OWNER : (int)(sweep->index % line.size);
    return coordinate_in(line, distribution_holder(along_steps(source, kind), step.first).rank);
}

static Range makers_in_line(const Sweep *sweep, PanelKind kind)
{
    Part part = sweep->target.part;
    return distribution_takers(&sweep->shares[kind].layout.rows,
                               kind == ROW_PANEL ? part.cols.me : part.rows.me);
}

// Process rows that have none of the target's rows solve nothing. Those
// that have some follow each other.
static void find_makers(Sweep *sweep, Range step)
{
    const World *world = sweep->executor->world;
    GridDim down = sweep->target.layout.rows.fast, across = sweep->target.layout.cols.fast;
    Axis rows = sweep->target.part.rows;
    Range cols = makers_in_line(sweep, COLUMN_PANEL);
    int first = axis_owner(rows, 0), height = down.size;
    if (sweep->rule.panels[COLUMN_PANEL].work == SOLVED)
        height = (int)min64(height, ceil_div(rows.shift % rows.block + rows.extent, rows.block));
    Line line = {.size = height * (int)range_length(cols), .me = -1, .listed = sweep->maker_ranks};
    sweep->root = (int)(lead_of(sweep, COLUMN_PANEL, step) - cols.first) * height +
                  (axis_owner(rows, step.first % rows.extent) - first + down.size) % down.size;
    if (sweep->index > 0 && coordinate_in(across, sweep->maker_ranks[0]) == cols.first)
        return;
    for (int member = 0; member < line.size; member++) {
        sweep->maker_ranks[member] = (first + member % height) % down.size * down.stride +
                                     ((int)cols.first + member / height) * across.stride;
        line.me = sweep->maker_ranks[member] == world->rank ? member : line.me;
    }
    groups_form(&sweep->makers, line,
                executor_courier(sweep->executor).outboxes ? world->nodes.group_of : NULL,
                world->scratch);
}

static void shape_panels(Sweep *sweep, Range step)
{
    int rank = sweep->executor->world->rank;
    int64_t depth = (1 + sweep->rule.has_pairs) * range_length(step);
    Distribution along_k = distribution_replicated(depth);
    sweep->diagonal = matrix_in(
        view_padded(sweep->for_diagonal + round_up(depth * (int64_t)sizeof(int64_t), CACHE_LINE),
                    sweep->target.view.type, depth, depth),
        (Layout){along_k, along_k}, rank);
    sweep->pivots = (int64_t *)sweep->for_diagonal;
    sweep->above_share = view_block(sweep->memory[COLUMN_PANEL], 0, 0, depth, depth);
    for (PanelKind kind = COLUMN_PANEL; kind < PANEL_KINDS; kind++) {
        Layout layout = oriented(&sweep->target, kind).layout;
        View memory = sweep->memory[kind];
        Distribution rows = distribution_within(layout.rows, sweep_span(sweep, kind, step));
        rows.ranges = layout.cols.fast;
        rows.local_unit = sweep->units[kind];
        rows.takers = sweep->pipeline.engine->plan.makers[operand_of(sweep, kind)];
        rows.lead = lead_of(sweep, kind, step);
        sweep->shares[kind] =
            matrix_in(view_block(memory, kind == COLUMN_PANEL ? depth : 0, 0, memory.rows, depth),
                      (Layout){rows, along_k}, rank);
    }
    find_makers(sweep, step);
}

static void copy_out(View to, Panel from, int threads)
{
    if (from.slivers.data)
        unpack_parallel(to, from.slivers, threads);
    else
        view_copy_parallel(to, from.view, threads);
}

View sweep_await_columns(Sweep *sweep, char *to)
{
    Panel panel = broadcast_get_published(
        &sweep->pipeline.engine->broadcasts[operand_of(sweep, COLUMN_PANEL)], sweep->index);
    View copy = view_padded(to, panel.view.type, panel.view.rows, panel.view.cols);
    copy_out(copy, panel, sweep->executor->threads);
    return copy;
}

void sweep_await_pivots(Sweep *sweep)
{
    if (sweep_is_maker(sweep))
        return;
    char *header =
        broadcast_get_header(&sweep->pipeline.engine->broadcasts[OPERAND_A], sweep->index);
    sweep->diagonal.view.data = header + (sweep->diagonal.view.data - sweep->for_diagonal);
    sweep->pivots = (int64_t *)header;
}

static void count_panel(Sweep *sweep, int64_t index, double begin)
{
    double end = clock_now();
    sweep->executor->account->panel_seconds += end - begin;
    timeline_step("make panel", index, begin, end);
}

// Makes and publishes the step's panels that wait for the update before it, or else the others.
static void make_panels(Sweep *sweep, int64_t index, bool that_wait)
{
    Range step = step_at(sweep, index);
    sweep->ends |= range_length(step) == 0;
    for (PanelKind kind = COLUMN_PANEL; kind < PANEL_KINDS && !sweep->ends; kind++) {
        if (sweep->rule.panels[kind].waits != that_wait)
            continue;
        double begin = clock_now();
        sweep->index = index;
        if (kind == COLUMN_PANEL)
            shape_panels(sweep, step);
        sweep->rule.panels[kind].make(sweep, step);
        count_panel(sweep, index, begin);
        if (!sweep->ends)
            broadcast_publish(&sweep->pipeline.engine->broadcasts[operand_of(sweep, kind)],
                              sweep->shares[kind].view, range_length(local_span(sweep, kind, step)),
                              (int)makers_in_line(sweep, kind).first);
    }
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
        copy_out(place,
                 panel_columns(panel, axis_global(target.part.cols, col) - step.first, count),
                 sweep->executor->threads);
    }
    count_panel(sweep, index, begin);
}

// `cols` count from the first of the row panel that this rank has.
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
        pipeline_product(&sweep->pipeline, index, step.first, sweep->rule.alpha, across, down, 1,
                         (Band){in_target, rows});
    else
        pipeline_product(&sweep->pipeline, index, step.first, sweep->rule.alpha, down, across, 1,
                         (Band){rows, in_target});
}

// How many of this rank's columns in the update must be done before the next column panel. They
// are at the end of the row panel that the sweep comes from.
static int64_t columns_first(const Sweep *sweep, int64_t index)
{
    Range next = range_common(step_at(sweep, index + 1),
                              sweep_span(sweep, ROW_PANEL, step_at(sweep, index)));
    const PanelRule *rule = &sweep->rule.panels[COLUMN_PANEL];
    return rule->waits || !sweep->updates_source
               ? 0
               : range_length(axis_local_range(sweep->target.part.cols, next));
}

static void sweep_steps(Sweep *sweep)
{
    Broadcast *broadcasts = sweep->pipeline.engine->broadcasts;
    bool backward = sweep->rule.backward;
    make_panels(sweep, 0, false);
    for (int64_t index = 0; make_panels(sweep, index, true), !sweep->ends; index++) {
        Panel panels[PANEL_KINDS];
        for (PanelKind kind = COLUMN_PANEL; kind < PANEL_KINDS; kind++)
            panels[kind] = broadcast_get_published(&broadcasts[operand_of(sweep, kind)], index);
        // The columns that go first are cut off at a sliver.
        int64_t cols = panels[ROW_PANEL].view.rows, unit = sweep->units[ROW_PANEL],
                next = columns_first(sweep, index);
        int64_t cut = backward ? (next > 0 ? (cols - next) / unit * unit : cols)
                               : min64(cols, round_up(next, unit));
        Range ends[2] = {{0, cut}, {cut, cols}};
        update(sweep, index, panels, ends[backward]);
        make_panels(sweep, index + 1, false);
        for (PanelKind kind = COLUMN_PANEL; kind < PANEL_KINDS; kind++)
            if (sweep->rule.panels[kind].is_stored)
                store(sweep, kind, panels[kind], index);
        update(sweep, index, panels, ends[!backward]);
        pipeline_release(&sweep->pipeline, index);
    }
}

static void arrange(Sweep *sweep, const Plan *plan, Arena *arena)
{
    const Executor *executor = sweep->executor;
    Position at = grid_position(&plan->grid, executor->world->rank);
    ProductSpec spec =
        plan_product_spec(plan, &executor->blockings[plan->type], executor->threads, at);
    int64_t depth = plan->panel, size = ELEMENTS[plan->type].size;
    for (PanelKind kind = COLUMN_PANEL; kind < PANEL_KINDS; kind++) {
        PanelShape shape =
            plan_panel_shape(plan, &executor->blockings[plan->type], operand_of(sweep, kind), at);
        int64_t rows = panel_largest_share(&shape) + (kind == COLUMN_PANEL ? depth : 0);
        sweep->units[kind] = panel_share_unit(&shape);
        sweep->memory[kind] =
            view_padded(arena_take(arena, view_padded_rows(plan->type, rows) * depth * size),
                        plan->type, rows, depth);
    }
    spec.kernel = executor->kernels[plan->type];
    spec.b_comes_packed = false;
    if (sweep->rule.arrange)
        sweep->rule.arrange(sweep->rule.data, &spec, arena);
    spec.rows = sweep->memory[COLUMN_PANEL].rows;
    spec.cols = depth;
    product_arrange(&sweep->product, &spec, arena);
    sweep->tools =
        (PanelTools){&sweep->product, arena_take(arena, solve_workspace_bytes(&spec, depth)),
                     arena_take(arena, view_padded_rows(plan->type, depth) * depth * size)};
    sweep->for_diagonal = arena_take(arena, sweep_header_bytes(plan));
    sweep->maker_ranks = arena_take(arena, executor->world->size * (int64_t)sizeof(int));
    groups_arrange(&sweep->makers, executor->world->size, arena);
    sweep->for_moving = arena_take(arena, sweep_moving_bytes(plan, executor->world->size));
}

static SweepShape shape_of(const Sweep *sweep, uint64_t *key)
{
    const SweepRule *rule = &sweep->rule;
    SweepShape shape = {.extent = rule->extent,
                        rule->columns,
                        1 + rule->has_pairs,
                        rule->backward,
                        rule->arrange,
                        rule->data};
    for (PanelKind kind = COLUMN_PANEL; kind < PANEL_KINDS; kind++) {
        SweptPanel panel = {rule->panels[kind].span, rule->panels[kind].work,
                            operand_of(sweep, kind), is_mirrored(sweep, kind),
                            rule->panels[kind].bandwidth};
        shape.panels[kind] = panel;
        *key = key_mix(*key, 4U * panel.work + 2U * panel.operand + panel.is_mirrored);
    }
    return shape;
}

// Tells the pipeline which of the update's matrices is a triangle.
static Gemm update_of(const Sweep *sweep, const Matrix *stored)
{
    Gemm gemm = {sweep->rule.alpha, 1, .of[OPERAND_C] = *stored};
    const Matrix *source = sweep->rule.panels[ROW_PANEL].source;
    if (sweep->rule.skips_zeros)
        gemm.of[operand_of(sweep, ROW_PANEL)].triangle =
            sweep->target.transposed ? triangle_transposed(source->triangle) : source->triangle;
    return gemm;
}

int64_t sweep_run(Executor *executor, const Matrix *target, SweepRule rule)
{
    Sweep sweep = {executor, rule, *target,
                   .updates_source = rule.panels[COLUMN_PANEL].source == target};
    Matrix stored = target->transposed ? matrix_transposed(target) : *target;
    if (!executor_plans(executor) || matrix_rows(target) == 0 || matrix_cols(target) == 0 ||
        rule.extent == 0)
        return 0;
    uint64_t key = key_of_words(executor->planner.key + stored.view.type, &stored.layout,
                                sizeof stored.layout);
    SweepShape shape = shape_of(&sweep, &key);
    Plan plan = sweep_plan(&executor->planner.problem, stored.view.type, &stored.layout, &shape);
    Arena sizes = {0};
    sweep.depth = plan.panel / shape.widening;
    arrange(&sweep, &plan, &sizes);
    executor->spare = 0;
    predict_sweep(executor->prediction, &plan, target, &shape);
    if (!executor_arrange(executor, &plan, key_mix(key, (uint64_t)(plan.grid.k << 11 | plan.panel)),
                          sizes.used))
        return sweep.depth;
    Gemm update = update_of(&sweep, &stored);
    arrange(&sweep, &plan, &(Arena){executor->engine->workspace.data, 0});
    pipeline_open(&sweep.pipeline, executor->engine, executor->account, &update);
    executor->engine->broadcasts[OPERAND_A].header = sweep.for_diagonal;
    wait_drives(pipeline_poll, &sweep.pipeline);
    sweep_steps(&sweep);
    wait_drives(NULL, NULL);
    pipeline_close(&sweep.pipeline);
    return sweep.depth;
}
