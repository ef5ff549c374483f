#include "comm/summa/executor.h"

#include <assert.h>
#include <math.h>

#include "instrument/region.h"
#include "kernels/matrix/sanitizer.h"

static void count_in(Executor *executor, double own_bytes, double ring_bytes)
{
    Footprint *needed = &executor->needed;
    needed->own = fmax(needed->own, own_bytes);
    needed->rings = fmax(needed->rings, ring_bytes);
    if (engine_admit(executor->engine, *needed, executor->memory))
        executor->lost_room = executor->operations > 0;
}

static bool reserve_scratch(Executor *executor)
{
    Buffer *buffer = &executor->engine->scratch;
    if (executor->most_scratch > buffer->bytes) {
        buffer_free(buffer);
        if (!buffer_allocate(buffer, executor->most_scratch))
            return false;
    }
    sanitizer_fence(buffer->data, executor->most_scratch, buffer->bytes);
    return true;
}

static void go_through(Executor *executor, Stage stage, Algorithm algorithm, void *data)
{
    executor->stage = stage;
    executor->scratch = (Scratch){{stage == RUNNING ? executor->engine->scratch.data : NULL, 0}, 0};
    algorithm(data);
}

// Plans get the memory that the scratch leaves.
static void measure(Executor *executor, Algorithm algorithm, void *data)
{
    Planner *planner = &executor->planner;
    executor->needed = (Footprint){0};
    executor->need = NEED_NOTHING;
    go_through(executor, MEASURING, algorithm, data);
    planner->problem.memory = fmax(0, executor->memory - executor->needed.scratch);
    planner->key = key_of_words(planner->key, &planner->problem.memory, sizeof(double));
}

void executor_predict(Executor *executor, Algorithm algorithm, void *data, Prediction *prediction)
{
    measure(executor, algorithm, data);
    executor->prediction = prediction;
    prediction->shares = executor->planner.problem.settings.transport != TRANSPORT_MPI;
    go_through(executor, PREDICTING, algorithm, data);
}

Need executor_rehearse(Executor *executor, Algorithm algorithm, void *data)
{
    executor->engine->uses_rings = false;
    measure(executor, algorithm, data);
    do {
        executor->operations = executor->account->total.slabs = 0;
        executor->lost_room = false;
        count_in(executor, 0, 0);
        go_through(executor, REHEARSING, algorithm, data);
    } while (executor->lost_room && executor_plans(executor));
    if (executor->need == NEED_MEMORY ||
        (executor->status->code == 0 && !reserve_scratch(executor)))
        status_set(
            executor->status, EXIT_MACHINE,
            "out of memory for the workspace on rank %d; with a lower run.memory it is smaller",
            world_name(executor->world, executor->world->rank));
    return executor->need;
}

void executor_run(Executor *executor, Algorithm algorithm, void *data)
{
    go_through(executor, RUNNING, algorithm, data);
}

static void count_scratch(Executor *executor, int64_t largest_bytes)
{
    Scratch *scratch = &executor->scratch;
    scratch->node_bytes += (double)largest_bytes * executor->world->largest_node;
    executor->needed.scratch = fmax(executor->needed.scratch, scratch->node_bytes);
    executor->most_scratch = max64(executor->most_scratch, scratch->arena.used);
}

void *executor_bytes(Executor *executor, int64_t bytes)
{
    void *memory = arena_take(&executor->scratch.arena, bytes);
    count_scratch(executor, bytes);
    return memory;
}

// No rank's part is larger than the first rank's would be without shifts.
Matrix executor_matrix(Executor *executor, const Matrix *like, Layout layout)
{
    Matrix matrix = matrix_like(like, layout, executor->world->rank, &executor->scratch.arena);
    matrix.form = like->form;
    matrix.triangle = like->triangle;
    layout.rows.cycle.shift = layout.cols.cycle.shift = 0;
    count_scratch(executor, part_bytes(layout_part(&layout, 0), like->view.type));
    return matrix;
}

Layout executor_cyclic_layout(const Executor *executor, int64_t rows, int64_t cols)
{
    const GridDim *dims = executor->planner.problem.dims;
    return layout_cyclic(rows, cols, SCRATCH_BLOCK, dims[0],
                         (GridDim){dims[1].size * dims[2].size, dims[1].stride});
}

Matrix executor_cyclic_matrix(Executor *executor, ElementType type, int64_t rows, int64_t cols)
{
    return executor_matrix(executor, &(Matrix){.view.type = type},
                           executor_cyclic_layout(executor, rows, cols));
}

bool executor_has_room_to_copy(const Executor *executor, const Matrix *matrix)
{
    enum { SHARE_OF_THE_LIMIT = 4 };
    const World *world = executor->world;
    double bytes = (double)matrix_rows(matrix) * (double)matrix_cols(matrix) *
                   (double)ELEMENTS[matrix->view.type].size;
    return SHARE_OF_THE_LIMIT * bytes * world->largest_node / world->size < executor->memory;
}

Matrix executor_keep(Executor *executor, const Matrix *matrix)
{
    if (!executor->verifies)
        return *matrix;
    Matrix copy = executor_matrix(executor, matrix, matrix->layout);
    if (executor->stage == RUNNING) {
        double begin = clock_now();
        view_copy_parallel(copy.view, matrix->view, executor->threads);
        account_add(&executor->account->total.verify_seconds, clock_now() - begin);
    }
    return copy;
}

bool executor_plans(const Executor *executor)
{
    return executor->stage == RUNNING ||
           (executor->stage != MEASURING && executor->need == NEED_NOTHING &&
            executor->status->code == 0);
}

// Counts the workspace of a node's ranks together, and fails the status if it is over the limit.
static bool admit(Executor *executor, double own_bytes, double ring_bytes)
{
    if (executor->stage == RUNNING)
        return true;
    if (own_bytes + ring_bytes > fmax(1, executor->planner.problem.memory))
        return status_fail(executor->status, EXIT_MACHINE,
                           "not enough memory: this needs a workspace of %.0f bytes on a node, and "
                           "run.memory allows %.0f",
                           own_bytes + ring_bytes + executor->needed.scratch, executor->memory);
    count_in(executor, own_bytes, ring_bytes);
    return true;
}

bool executor_reserve(Executor *executor, int64_t bytes)
{
    if (executor->stage == PREDICTING || !executor_plans(executor) ||
        !admit(executor, (double)bytes * executor->world->largest_node, 0))
        return false;
    executor->operations += executor->stage == REHEARSING;
    if (!engine_reserve(executor->engine, bytes, 0, 1))
        executor->need = NEED_MEMORY;
    return executor->stage == RUNNING;
}

static void describe_plan(gridmul_timings *timings, const Plan *plan)
{
    timings->slabs++;
    timings->rows = plan->grid.rows.size;
    timings->cols = plan->grid.cols.size;
    timings->layers = plan->grid.layers.size;
    timings->shared |= plan->shared;
    for (int operand = 0; operand < OPERANDS; operand++)
        timings->moved[operand] |= plan->moves[operand];
}

bool executor_arrange(Executor *executor, const Plan *plan, uint64_t key, int64_t kept)
{
    Engine *engine = executor->engine;
    World *world = executor->world;
    bool runs = executor->stage == RUNNING;
    if (executor->stage == PREDICTING) {
        predict_workspace(executor->prediction, plan, executor->planner.problem.machine,
                          executor->needed.scratch);
        return false;
    }
    // An only operation is still arranged from the rehearsal, and the call's agreement was its
    // barrier.
    if (runs && executor->operations == 1)
        return true;
    if (!admit(executor, plan->node_bytes - plan->ring_bytes, plan->ring_bytes))
        return false;
    if (!runs) {
        executor->operations++;
        describe_plan(&executor->account->total, plan);
    }
    engine_await_readers(engine);
    key = key_mix(key, (uint64_t)(kept << 11 | executor->threads));
    if (engine->arranged != key) {
        ProductSpec spec =
            plan_product_spec(plan, &executor->blockings[plan->type], executor->threads,
                              grid_position(&plan->grid, world->rank));
        spec.kernel = executor->kernels[plan->type];
        executor->need = engine_arrange(engine, world, plan, &spec, kept, executor->spare);
        assert(!runs || executor->need == NEED_NOTHING);
        if (executor->need != NEED_NOTHING)
            return false;
        engine->arranged = key;
    }
    engine_reset(engine);
    if (runs)
        board_exchange(&world->board, NULL, 0);
    return runs;
}

Courier executor_courier(const Executor *executor)
{
    World *world = executor->world;
    gridmul_timings *total = &executor->account->total;
    bool shares =
        world->outboxes.size > 0 && executor->planner.problem.settings.transport != TRANSPORT_MPI;
    return (Courier){world, shares ? &world->outboxes : NULL, executor->threads,
                     &total->network_bytes, &total->shared_bytes};
}

Mover executor_mover(const Executor *executor, char *memory)
{
    const World *world = executor->world;
    return (Mover){executor_courier(executor), world->nodes.line, false, world->slow_links, memory};
}

void executor_count_move(Executor *executor, double begin)
{
    executor->account->total.moving_seconds += clock_now() - begin;
}

static bool reserve_for_moving(Executor *executor, const Matrix *to, const Matrix *from)
{
    int64_t largest = max64(view_bytes(to->view), view_bytes(from->view));
    predict_move(executor->prediction, &to->layout, from);
    return executor_reserve(executor, redistribute_bytes(executor->world->size, (double)largest));
}

void executor_move(Executor *executor, const Matrix *to, Scalar keep, Scalar weight,
                   const Matrix *from)
{
    if (!reserve_for_moving(executor, to, from))
        return;
    Mover mover = executor_mover(executor, executor->engine->workspace.data);
    // Short messages would pile up at a rank that gathers, which takes from a few ranks at a time.
    // MPI can copy a whole part in one go, so spreading and gathering use it within a node too.
    if (layout_is_on_one_rank(&to->layout) || layout_is_on_one_rank(&from->layout)) {
        mover.eager = false;
        mover.courier.outboxes = NULL;
    }
    double begin = clock_now();
    redistribute(&mover, to, keep, weight, from);
    executor_count_move(executor, begin);
}

void executor_expand(Executor *executor, const Matrix *to, const Matrix *whole)
{
    if (!reserve_for_moving(executor, to, whole))
        return;
    Mover mover = executor_mover(executor, executor->engine->workspace.data);
    double begin = clock_now();
    redistribute_block(&mover, to, whole, (Range){0, matrix_rows(to)}, (Range){0, matrix_cols(to)});
    executor_count_move(executor, begin);
}

void executor_compute(Executor *executor, void (*function)(void *data), void *data)
{
    if (executor->stage == RUNNING)
        function(data);
}

void executor_make_diagonal_real(Executor *executor, const Matrix *matrix)
{
    Mask mask = matrix_mask(matrix);
    if (executor->stage == RUNNING)
        mask_set_diagonal(&mask, matrix->view, true, 0);
}

void executor_scale(Executor *executor, const Matrix *matrix, Scalar factor)
{
    Mask mask = matrix_mask(matrix);
    if (factor != 1)
        predict_scaling(executor->prediction, matrix);
    if (executor->stage != RUNNING)
        return;
    if (mask.triangle.side == WHOLE)
        view_scale(matrix->transposed ? view_transpose(matrix->view) : matrix->view, factor,
                   executor->threads);
    else
        mask_scale(&mask, matrix->view, factor, executor->threads);
}

void executor_identity(Executor *executor, const Matrix *matrix)
{
    executor_scale(executor, matrix, 0);
    if (executor->stage == RUNNING)
        mask_set_diagonal(&(Mask){{LOWER, 0}, matrix->part}, matrix->view, false, 1);
}
