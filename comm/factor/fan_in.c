#include "comm/factor/fan_in.h"

#include <math.h>

#include "comm/ranks/sum.h"
#include "instrument/region.h"
#include "kernels/factor/solve.h"

typedef struct {
    Executor *executor;
    const Matrix *triangle, *b;
    int64_t depth, steps;
    Product updating, solving;
    View terms; // that this rank has for each of its columns of the triangle, with a column for
                // each side
    char *step_of_x, *own_of_x, *diagonal, *for_sum, *for_solving, *for_moving;
} FanIn;

static void arrange(FanIn *job, Arena *arena)
{
    const Executor *executor = job->executor;
    View part = job->triangle->view;
    int64_t sides = matrix_rows(job->b), column = job->depth * ELEMENTS[part.type].size;
    Plan plan = {0};
    plan_apply_settings(&plan, &executor->planner.problem.settings,
                        executor->planner.problem.machine);
    ProductSpec spec = {part.type,
                        plan.packed,
                        .threads = executor->threads,
                        .kernel = executor->kernels[part.type],
                        .blocking = executor->blockings[part.type],
                        .rows = part.cols,
                        .cols = sides,
                        .longest_depth = job->depth};
    product_arrange(&job->updating, &spec, arena);
    spec.rows = sides;
    spec.cols = job->depth;
    product_arrange(&job->solving, &spec, arena);
    job->for_solving = arena_take(arena, solve_workspace_bytes(&spec, job->depth));
    job->terms = view_padded(arena_take(arena, view_padded_rows(part.type, part.cols) * sides *
                                                   ELEMENTS[part.type].size),
                             part.type, part.cols, sides);
    job->step_of_x = arena_take(arena, sides * column);
    job->own_of_x = arena_take(arena, sides * column);
    job->for_sum = arena_take(arena, sides * column);
    job->diagonal = arena_take(arena, ceil_div(job->steps, executor->world->size) *
                                          view_padded_rows(part.type, job->depth) * column);
    job->for_moving =
        arena_take(arena, redistribute_bytes(executor->world->size,
                                             (double)(max64(sides, job->depth) * column)));
}

static Range step_at(const FanIn *job, int64_t index)
{
    if (job->triangle->triangle.side == LOWER)
        index = job->steps - 1 - index;
    return range_common((Range){index * job->depth, (index + 1) * job->depth},
                        (Range){0, matrix_cols(job->b)});
}

// The ranks take turns, so that they can all collect their diagonal blocks at once.
static int solver_of(const FanIn *job, int64_t index)
{
    return (int)(index % job->executor->world->size);
}

static View diagonal_block(const FanIn *job, int64_t index)
{
    int64_t order = range_length(step_at(job, index)), earlier = index / job->executor->world->size;
    View all = view_padded(job->diagonal, job->terms.type, job->depth, (earlier + 1) * job->depth);
    return view_block(all, 0, earlier * job->depth, order, order);
}

static void collect_diagonal(const FanIn *job, int64_t index)
{
    const World *world = job->executor->world;
    Range step = step_at(job, index);
    View square = diagonal_block(job, index);
    Mover mover = executor_mover(job->executor, job->for_moving);
    Matrix block = matrix_block(job->triangle, world->rank, step, step),
           on_solver = matrix_in(
               square,
               layout_on_one_rank(square.rows, square.cols, solver_of(job, index), world->size),
               world->rank);
    redistribute(&mover, &on_solver, 0, 1, &block);
}

// to = keep * to + from, for the entries that this rank has of both.
static void add_own(const FanIn *job, const Matrix *to, Scalar keep, const Matrix *from)
{
    Mover mover = executor_mover(job->executor, job->for_moving);
    mover.line = grid_line_along(NO_DIM, job->executor->world->rank);
    redistribute(&mover, to, keep, 1, from);
}

// Gives every rank the step's columns of the solution.
static Matrix solve_step(FanIn *job, int64_t index)
{
    Courier courier = executor_courier(job->executor);
    const World *world = courier.world;
    Range step = step_at(job, index), sides = {0, job->terms.cols};
    View x = view_dense(job->step_of_x, job->terms.type, sides.end, range_length(step));
    Layout everywhere = {distribution_replicated(x.rows), distribution_replicated(x.cols)};
    Matrix whole = matrix_in(x, everywhere, world->rank),
           given = matrix_block(job->b, world->rank, sides, step);
    Matrix stored = matrix_in(job->terms, (Layout){job->triangle->layout.cols, everywhere.rows},
                              world->rank),
           turned = matrix_transposed(&stored),
           terms = matrix_block(&turned, world->rank, sides, step);
    view_scale_columns(x, 0);
    add_own(job, &whole, 0, &given);
    add_own(job, &whole, 1, &terms);
    sum_over_groups(&courier, &world->nodes, x, job->for_sum);
    if (world->rank == solver_of(job, index))
        solve_from_right(&job->solving, x, diagonal_block(job, index), job->triangle->triangle.side,
                         job->triangle->form == FORM_UNIT, job->for_solving);
    courier_broadcast(&courier, &world->nodes, solver_of(job, index), x.data, view_bytes(x));
    add_own(job, &given, 0, &whole);
    return whole;
}

static void update(FanIn *job, Range step, const Matrix *x)
{
    int rank = job->executor->world->rank;
    Range later = job->triangle->triangle.side == LOWER ? (Range){0, step.first}
                                                        : (Range){step.end, matrix_cols(job->b)};
    Matrix block = matrix_block(job->triangle, rank, step, later);
    Matrix own = matrix_in(view_dense(job->own_of_x, x->view.type, x->view.rows, x->view.cols),
                           (Layout){x->layout.rows, block.layout.rows}, rank);
    add_own(job, &own, 0, x);
    product_run(&job->updating, -1, panel_of(view_transpose(block.view)), panel_of(own.view), 1,
                view_block(job->terms, axis_count_below(job->triangle->part.cols, later.first), 0,
                           block.view.cols, job->terms.cols),
                NULL);
}

static void run(FanIn *job)
{
    Account *account = job->executor->account;
    view_scale(job->terms, 0, job->executor->threads);
    double start = clock_now();
    for (int64_t index = 0; index < job->steps; index++)
        collect_diagonal(job, index);
    account->panel_seconds += clock_now() - start;
    for (int64_t index = 0; index < job->steps; index++) {
        double begin = clock_now();
        Matrix x = solve_step(job, index);
        double middle = clock_now();
        update(job, step_at(job, index), &x);
        double end = clock_now();
        account->panel_seconds += middle - begin;
        account->total.steps.product_seconds += end - middle;
        timeline_step("make panel", index, begin, middle);
        timeline_step("local gemm", index, middle, end);
    }
}

static void predict(Prediction *prediction, const FanIn *job, int64_t workspace)
{
    const double share_of_kernel = 0.5;
    if (prediction)
        prediction->workspace.own = fmax(prediction->workspace.own, (double)workspace);
    const Machine *machine = prediction ? prediction->machine : NULL;
    if (!machine)
        return;
    ElementType type = job->b->view.type;
    int64_t order = matrix_cols(job->b), sides = matrix_rows(job->b);
    double ranks = machine->ranks,
           nodes = prediction->shares ? ranks / machine->ranks_per_node : ranks;
    double column = (double)(order * ELEMENTS[type].size), of_x = column * (double)sides,
           of_diagonals = column * (double)job->depth / 2;
    double per_term = element_flops(type, sides, 1, 1) / (share_of_kernel * machine->flop_rate);
    double updating = fmax((double)order * per_term, column / read_rate(machine)) * (double)order /
                      2 / ranks / machine->threads;
    predict_work(prediction, updating + (double)(order * job->depth) / 2 * per_term +
                                 4 * (of_diagonals + of_x) / COPY_RATE +
                                 2 * (double)job->steps * operation_overhead(machine));
    predict_trade(
        prediction,
        (Trade){{machine->ranks, 1}, of_diagonals * (1 - 1 / ranks), 1, (double)job->steps, 1});
    // Each level of the sum and of the broadcast has one message on its way.
    double levels = ceil(log2(nodes)),
           network = 2 * levels * of_x / machine->between_nodes.bandwidth;
    prediction_add_time(prediction,
                        (TimeCost){0, network, network, (levels + 1) * (double)job->steps});
    prediction_add_bytes(prediction, (nodes * levels + nodes - 1) * of_x,
                         nodes > 1 && ranks > machine->ranks_per_node);
    prediction_add_bytes(prediction, 3 * (ranks - nodes) * of_x, 0);
}

void solve_by_fan_in(Executor *executor, const Matrix *triangle, const Matrix *b)
{
    // Among many ranks, a step's sum and broadcast take longer than one rank's solve.
    int64_t depth =
        min64(executor->world->size > 16 ? 256 : 128, executor->blockings[b->view.type].depth);
    FanIn job = {executor, triangle, b, depth, .steps = ceil_div(matrix_cols(b), depth)};
    Arena sizes = {0};
    arrange(&job, &sizes);
    predict(executor->prediction, &job, sizes.used);
    if (!executor_reserve(executor, sizes.used))
        return;
    arrange(&job, &(Arena){executor->engine->workspace.data, 0});
    run(&job);
}
