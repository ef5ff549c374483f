#include "comm/api/call.h"

#include <math.h>
#include <stdio.h>

#include "kernels/matrix/integers.h"
#include "kernels/matrix/sanitizer.h"
#include "kernels/matrix/team.h"

enum { MOST_SPARE_IN_A_SEGMENT = 16 << 20 };

// For a node's workspace. By default, half of what was free when the context was made.
static double memory_limit(const gridmul_context *context)
{
    const Options *options = &context->options;
    if (options->memory == AUTO && options->rank_memory == AUTO)
        return fmin(context->machines[0].node_memory, 0x1p62) / 2;
    return fmin(options->memory != AUTO ? (double)options->memory : 0x1p62,
                options->rank_memory != AUTO
                    ? (double)options->rank_memory * context->world.largest_node
                    : 0x1p62);
}

static void apply_rates(Link *link, gridmul_link given)
{
    *link = (Link){given.latency_seconds > 0 ? given.latency_seconds : link->latency,
                   given.bytes_per_second > 0 ? given.bytes_per_second : link->bandwidth,
                   given.core_seconds_per_byte, given.bytes_per_second > 0};
}

// A key of the grid and of the options that every rank must have alike.
static uint64_t settings_key(const gridmul_context *context)
{
    Options options = context->options;
    options.settings.threads = 0;
    uint64_t key = key_of_words((uint64_t)context->world.id, context->dims, sizeof context->dims);
    return key_of_words(key, &options, sizeof options);
}

static uint64_t arguments_key(const Call *call, uint64_t key)
{
    const Gemm *gemm = &call->gemm;
    // Adding 0 turns -0 into 0.
    double scalars[] = {creal(gemm->alpha) + 0, cimag(gemm->alpha) + 0, creal(gemm->beta) + 0,
                        cimag(gemm->beta) + 0};
    key = key_of_words(key + 2U * !call->routine->run + call->verifies, scalars, sizeof scalars);
    for (int operand = 0; operand <= OPERANDS; operand++) {
        const Matrix *matrix = operand < OPERANDS ? &gemm->of[operand] : &call->initial;
        key += 4U * matrix->view.type + 2U * matrix->transposed + matrix->view.conjugate;
        key = key_of_words(key, &matrix->layout, sizeof matrix->layout);
    }
    return key;
}

static int64_t verification_bytes(const Call *call)
{
    const Gemm *gemm = &call->gemm;
    return verify_bytes(gemm->of[OPERAND_C].view.type, gemm_extent(gemm, ALONG_M),
                        gemm_extent(gemm, ALONG_N), gemm_extent(gemm, ALONG_K));
}

// On a node, and the same on every rank: no rank's part of C is larger than the first rank's would
// be without shifts.
static double checking_bytes(const Call *call)
{
    const Matrix *c = &call->gemm.of[OPERAND_C];
    Layout layout = c->layout;
    layout.rows.cycle.shift = layout.cols.cycle.shift = 0;
    int64_t copy = call->keeps_initial ? part_bytes(layout_part(&layout, 0), c->view.type) : 0;
    return call->context->world.largest_node * (double)(verification_bytes(call) + copy);
}

static void describe_planner(Call *call, uint64_t key, bool shares)
{
    gridmul_context *context = call->context;
    const Options *options = &context->options;
    ElementType type = call->gemm.of[OPERAND_C].view.type;
    Machine *machine = &call->machine;
    Staging *staging = &call->staging;
    Problem *problem = &staging->planner.problem;
    *machine = context->machines[type];
    machine->threads = context->most_threads;
    apply_rates(&machine->within_node, options->within_node);
    apply_rates(&machine->between_nodes, options->between_nodes);
    if (options->flop_rate > 0)
        machine->flop_rate = options->flop_rate * (ELEMENTS[type].single ? 2 : 1);
    call->memory = context->has_plan ? INFINITY : memory_limit(context);
    call->checking_bytes = call->verifies ? checking_bytes(call) : 0;
    problem->settings = options->settings;
    problem->settings.transport = shares ? options->settings.transport : TRANSPORT_MPI;
    problem->machine = machine;
    problem->has_layouts = true;
    problem->memory = fmax(0, call->memory - call->checking_bytes);
    for (int dim = 0; dim < 3; dim++)
        problem->dims[dim] = context->dims[dim];
    context->plan.shared &= shares;
    staging->planner.key = key_of_words(key + 2U * (unsigned)machine->threads + shares,
                                        &problem->memory, sizeof problem->memory);
    staging->planner.cache = &context->plans;
    staging->planner.given = context->has_plan ? &context->plan : NULL;
    staging->planner.may_cut = options->slabs;
    staging->kernel = &context->kernels[type];
    staging->blocking = &context->blockings[type];
}

void call_admit(Call *call, double own_bytes, double ring_bytes)
{
    engine_admit(call->context->engine, (Footprint){own_bytes, ring_bytes, call->checking_bytes},
                 call->memory);
}

// The buffer for checking holds verification's vectors, and after them the initial C.
static bool reserve_for_checking(Call *call)
{
    Buffer *buffer = &call->context->engine->for_checking;
    const Matrix *c = &call->gemm.of[OPERAND_C];
    Arena sizes = {.used = verification_bytes(call)};
    if (call->keeps_initial)
        matrix_like(c, c->layout, call->context->world.rank, &sizes);
    if (sizes.used > buffer->bytes) {
        buffer_free(buffer);
        if (!buffer_allocate(buffer, sizes.used))
            return false;
    }
    sanitizer_fence(buffer->data, sizes.used, buffer->bytes);
    if (call->keeps_initial)
        call->initial = matrix_like(c, c->layout, call->context->world.rank,
                                    &(Arena){buffer->data, verification_bytes(call)});
    return true;
}

static Need arrange(Call *call)
{
    gridmul_context *context = call->context;
    context->engine->uses_rings = false;
    if (!call->routine->arrange)
        call_admit(call, 0, 0);
    Need need = call->routine->arrange ? call->routine->arrange(call) : NEED_NOTHING;
    if (need == NEED_MEMORY ||
        (context->status.code == 0 && call->verifies && !reserve_for_checking(call)))
        status_set(
            &context->status, EXIT_MACHINE,
            "out of memory for the workspace on rank %d; with a lower run.memory it is smaller",
            world_name(&context->world, context->world.rank));
    return need;
}

// The one collective that a warm call has besides its own work. On one node it is an exchange
// through shared memory, with no MPI call. It gives every rank the gravest failure or need, and the
// most threads. It is also the barrier that must follow the clearing of the rings' flags.
static Need agree(Call *call, uint64_t arguments, Need need)
{
    enum {
        CODE,
        NEED,
        THREADS,
        KEY,
        NEGATED_KEY,
        OVER_WORLD,
        SEGMENTS = OVER_WORLD,
        NEGATED_SEGMENTS
    };
    gridmul_context *context = call->context;
    World *world = &context->world;
    Status *status = &context->status;
    int64_t key = (int64_t)(arguments >> 2);
    int64_t segments = context->engine->uses_rings ? context->engine->shared_key : 0;
    int64_t most[] = {status->code, need, call->staging.threads, key, -key, segments, -segments};
    board_maximum(&world->board, most, NEGATED_SEGMENTS + 1);
    if (most[SEGMENTS] != -most[NEGATED_SEGMENTS])
        most[NEED] = max64(most[NEED], NEED_SEGMENTS);
    if (world->board.size < world->size)
        all_reduce(most, OVER_WORLD, MPI_INT64_T, MPI_MAX, world->comm);
    if (most[CODE] != 0)
        agree_on_failure(world->comm, &status->code, status->message, sizeof status->message,
                         &(int){0});
    else if (most[KEY] != -most[NEGATED_KEY])
        status_set(status, EXIT_INPUT,
                   "the ranks differ in sizes, blocks, scalars or settings; only data, ld and "
                   "grid.threads may differ");
    context->most_threads = (int)most[THREADS];
    return (Need)most[NEED];
}

// A warm call goes round once. False when the call has failed, on every rank.
static bool agree_and_make_room(Call *call)
{
    gridmul_context *context = call->context;
    Status *status = &context->status;
    bool shares = context->world.board.size > 0;
    uint64_t settings = settings_key(context), arguments = arguments_key(call, settings);
    for (;;) {
        int guessed_threads = context->most_threads;
        Need need = NEED_NOTHING;
        // A plan for fewer threads than this rank has could pass the memory limit.
        if (status->code == 0 && call->staging.threads <= guessed_threads) {
            describe_planner(call, settings, shares);
            need = arrange(call);
        }
        need = agree(call, arguments, need);
        if (status->code != EXIT_INPUT && context->most_threads != guessed_threads) {
            // The plan, and any shortage of memory, rested on a wrong guess.
            status_clear(status);
        } else if (status->code != 0 || need == NEED_NOTHING) {
            return status->code == 0;
        } else if (need == NEED_MPI_TRANSPORT ||
                   !engine_grow_segments(context->engine, &context->world,
                                         min64(call->staging.spare, MOST_SPARE_IN_A_SEGMENT))) {
            engine_empty_segment(context->engine, &context->world);
            shares = false;
        }
    }
}

static void verify(Call *call)
{
    gridmul_context *context = call->context;
    Claim claim = call->routine->claim(call);
    claim.world = &context->world;
    claim.seed = context->verification_seed;
    claim.threads = call->staging.threads;
    gridmul_verification found = verify_product(&claim, context->engine->for_checking.data);
    context->verification = found;
    if (found.outcome != GRIDMUL_FAILED)
        return;
    char amount[64] = "not finite";
    if (!isinf(found.residual))
        snprintf(amount, sizeof amount, "off by %.3g times the rounding bound", found.residual);
    status_set(&context->status, EXIT_VERIFY,
               "verification failed: C[%lld, %lld] is %s, on rank %d%s", (long long)found.row,
               (long long)found.col, amount, found.rank,
               claim.strassen ? "; Strassen's algorithm fails on badly scaled operands, so try "
                                "summa.strassen = 0"
                              : "");
}

static void run_call(void *data)
{
    Call *call = data;
    gridmul_context *context = call->context;
    Engine *engine = context->engine;
    int64_t threads = context->options.settings.threads;
    gridmul_timings untimed,
        *timings = call->routine->is_timed ? &context->account.total : &untimed;
    double begin = clock_now();
    *timings = (gridmul_timings){.sum_seconds = NAN, .verify_seconds = NAN};
    if (call->routine->claim || call->routine->is_timed)
        context->verification = (gridmul_verification){.residual = NAN, .resolution = NAN};
    call->staging.threads = team_start(threads != AUTO ? (int)threads : context->default_threads);
    call->routine->check(call);
    engine_await_readers(engine);
    bool ready = agree_and_make_room(call);
    if (ready)
        engine_map_rings(engine);
    double agreed = clock_now();
    timings->setup_seconds = agreed - begin;
    timings->workspace_bytes = engine->touched + engine->populated[OPERAND_A] +
                               engine->populated[OPERAND_B] + engine->for_checking.bytes;
    if (ready && call->routine->run && call->keeps_initial)
        view_copy_parallel(call->initial.view, call->gemm.of[OPERAND_C].view,
                           call->staging.threads);
    double copying = call->verifies ? clock_now() - agreed : 0;
    if (ready && call->routine->run)
        call->routine->run(call);
    if (call->verifies && call->routine->claim && context->status.code == 0) {
        double done = clock_now();
        verify(call);
        timings->verify_seconds = copying + clock_now() - done;
    }
    timings->seconds = clock_now() - begin;
}

int call_routine(gridmul_context *context, const Routine *routine, const Arguments *arguments)
{
    if (!context)
        return GRIDMUL_BAD_ARGUMENT;
    status_clear(&context->status);
    if (context->mpi_failed) {
        status_set(&context->status, EXIT_MACHINE, "an MPI call has failed on this context before");
        return context->status.code;
    }
    Call call = {context, routine, arguments,
                 .staging = {.engine = context->engine, .world = &context->world}};
    traps_hold();
    context->mpi_failed = !failure_guard(context->world.comm, run_call, &call, &context->status);
    traps_restore();
    return context->status.code;
}
