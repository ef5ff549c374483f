#include "comm/api/frame.h"

#include <math.h>

#include "kernels/matrix/integers.h"
#include "kernels/matrix/sanitizer.h"
#include "kernels/matrix/team.h"

enum { MOST_SPARE_IN_A_SEGMENT = 16 << 20 };

#define STEPS_OF(ID, name, takes, form, shapes, flops, check, algorithm) {check, algorithm},
static const Steps STEPS[] = {ROUTINE_TABLE(STEPS_OF)};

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

static uint64_t key_of_matrix(uint64_t key, const Matrix *matrix)
{
    key +=
        (((uint64_t)(matrix->triangle.side + 1) * 8 + matrix->form) * 4 + matrix->view.type) * 4 +
        2U * matrix->transposed + matrix->view.conjugate;
    return key_of_words(key, &matrix->layout, sizeof matrix->layout);
}

static uint64_t arguments_key(const Call *call, uint64_t key)
{
    const Gemm *gemm = &call->gemm;
    // Adding 0 turns -0 into 0.
    double scalars[] = {creal(gemm->alpha) + 0, cimag(gemm->alpha) + 0, creal(gemm->beta) + 0,
                        cimag(gemm->beta) + 0};
    key = key_mix(key ^ call->key, call->routine);
    key = key_of_words(key + call->arguments->purpose, scalars, sizeof scalars);
    for (int operand = 0; operand < OPERANDS; operand++)
        key = key_of_matrix(key, &gemm->of[operand]);
    return call->arguments->purpose == TO_VERIFY ? key_of_matrix(key, &call->initial) : key;
}

static void describe_planner(Call *call, uint64_t key, bool shares)
{
    gridmul_context *context = call->context;
    const Options *options = &context->options;
    ElementType type = call->gemm.of[OPERAND_C].view.type;
    Machine *machine = &call->machine;
    Executor *executor = &call->executor;
    Problem *problem = &executor->planner.problem;
    bool takes_strassen = ROUTINES[call->routine].takes & TAKES_STRASSEN;
    *machine = context->machines[type];
    machine->threads = context->most_threads;
    apply_rates(&machine->within_node, options->within_node);
    apply_rates(&machine->between_nodes, options->between_nodes);
    if (options->flop_rate > 0)
        machine->flop_rate = options->flop_rate * (ELEMENTS[type].single ? 2 : 1);
    executor->memory = context->has_plan ? INFINITY : memory_limit(context);
    problem->settings = options->settings;
    problem->settings.transport = shares ? options->settings.transport : TRANSPORT_MPI;
    problem->settings.strassen *= takes_strassen;
    problem->machine = machine;
    problem->has_layouts = true;
    for (int dim = 0; dim < 3; dim++)
        problem->dims[dim] = context->dims[dim];
    context->plan.shared &= shares;
    executor->planner.key = key + 4U * (unsigned)machine->threads + 2U * takes_strassen + shares;
    executor->planner.cache = &context->plans;
    executor->planner.given = context->has_plan ? &context->plan : NULL;
    executor->planner.may_cut = options->slabs;
    executor->kernels = context->kernels;
    executor->blockings = context->blockings;
}

void call_algorithm(Call *call)
{
    STEPS[call->routine].algorithm(call);
}

static void follow_algorithm(void *data)
{
    Call *call = data;
    (call->arguments->adapter ? call->arguments->adapter->algorithm : call_algorithm)(call);
}

static bool check(Call *call)
{
    const Steps *adapter = call->arguments->adapter;
    return STEPS[call->routine].check(call) && (!adapter || adapter->check(call));
}

// The one collective that a warm call has besides its own work. On one node it is an exchange
// through shared memory, with no MPI call. It gives every rank the gravest failure, hazard and
// need, and the most threads. It is also the barrier that must follow the clearing of the rings'
// flags.
static Need agree(Call *call, uint64_t arguments, Need need)
{
    enum {
        TROUBLE,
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
    int64_t trouble = status->code * HAZARDS + call->own_hazard;
    int64_t most[] = {trouble, need, call->executor.threads, key, -key, segments, -segments};
    board_maximum(&world->board, most, NEGATED_SEGMENTS + 1);
    if (most[SEGMENTS] != -most[NEGATED_SEGMENTS])
        most[NEED] = max64(most[NEED], NEED_SEGMENTS);
    if (world->board.size < world->size)
        all_reduce(most, OVER_WORLD, MPI_INT64_T, MPI_MAX, world->comm);
    context->hazard = most[TROUBLE] % HAZARDS;
    if (most[TROUBLE] >= HAZARDS)
        agree_on_failure(world->comm, &status->code, status->message, sizeof status->message,
                         &(int){0});
    else if (most[KEY] != -most[NEGATED_KEY])
        status_set(status, EXIT_INPUT,
                   "the ranks differ in sizes, blocks, scalars or settings; only data, ld and "
                   "grid.threads may differ");
    context->most_threads = (int)most[THREADS];
    return (Need)most[NEED];
}

static void start_timings(Call *call)
{
    Account *account = call->executor.account;
    const GridDim *dims = call->context->dims;
    account->panel_seconds = account->swap_seconds = 0;
    account->total = (gridmul_timings){.sum_seconds = NAN,
                                       .verify_seconds = NAN,
                                       .rows = dims[0].size,
                                       .cols = dims[1].size,
                                       .layers = dims[2].size};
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
        if (status->code == 0 && call->executor.threads <= guessed_threads) {
            start_timings(call);
            describe_planner(call, settings, shares);
            need = executor_rehearse(&call->executor, follow_algorithm, call);
        }
        need = agree(call, arguments, need);
        if (status->code == 0 && context->hazard != HAZARD_NONE &&
            !call->executor.meets_non_finite) {
            // Only trmm has a slower algorithm that keeps inf and NaN apart, for the library's
            // callers.
            if (context->hazard != HAZARD_NOT_FINITE || call->routine != TRMM ||
                call->arguments->adapter)
                return status_fail(status, EXIT_INPUT, "%s", hazard_text(context->hazard));
            call->executor.meets_non_finite = true;
        } else if (status->code != EXIT_INPUT && context->most_threads != guessed_threads) {
            // The plan, and any shortage of memory, rested on a wrong guess.
            status_clear(status);
        } else if (status->code != 0 || need == NEED_NOTHING) {
            return status->code == 0;
        } else if (need == NEED_MPI_TRANSPORT ||
                   !engine_grow_segments(context->engine, &context->world,
                                         min64(call->executor.spare, MOST_SPARE_IN_A_SEGMENT))) {
            engine_empty_segment(context->engine, &context->world);
            shares = false;
        }
    }
}

static void run_call(void *data)
{
    Call *call = data;
    gridmul_context *context = call->context;
    Executor *executor = &call->executor;
    Engine *engine = context->engine;
    int64_t threads = context->options.settings.threads;
    gridmul_timings *timings = &executor->account->total;
    double begin = clock_now();
    start_timings(call);
    if (!(ROUTINES[call->routine].takes & IS_UNTIMED))
        context->verification = (gridmul_verification){.residual = NAN, .resolution = NAN};
    executor->threads = team_start(threads != AUTO ? (int)threads : context->default_threads);
    call->own_hazard = check(call) && call->arguments->purpose == TO_RUN
                           ? hazard_find(call->gemm.of, call->demands, executor->threads)
                           : HAZARD_NONE;
    engine_await_readers(engine);
    bool ready = agree_and_make_room(call);
    if (ready)
        engine_map_rings(engine);
    timings->setup_seconds = clock_now() - begin;
    timings->workspace_bytes = engine->touched + engine->populated[OPERAND_A] +
                               engine->populated[OPERAND_B] + engine->scratch.bytes;
    if (ready && call->arguments->purpose != TO_PREPARE)
        executor_run(executor, follow_algorithm, call);
    timings->seconds = clock_now() - begin;
}

int call_routine(gridmul_context *context, RoutineId routine, Arguments *arguments)
{
    if (!context)
        return GRIDMUL_BAD_ARGUMENT;
    status_clear(&context->status);
    context->info = 0;
    if (context->mpi_failed) {
        status_set(&context->status, EXIT_MACHINE, "an MPI call has failed on this context before");
        return context->status.code;
    }
    Account unkept = {0};
    bool only_verifies = arguments->purpose == TO_VERIFY;
    Call call = {
        context, routine, arguments,
        .executor = {context->engine, &context->world,
                     ROUTINES[routine].takes & IS_UNTIMED || only_verifies ? &unkept
                                                                           : &context->account,
                     &context->status, .verifies = only_verifies || context->options.verify,
                     .seed = context->verification_seed, .verification = &context->verification}};
    traps_hold();
    context->mpi_failed = !failure_guard(context->world.comm, run_call, &call, &context->status);
    traps_restore();
    return context->status.code;
}

void call_predict(gridmul_context *context, RoutineId routine, Arguments *arguments,
                  Prediction *prediction)
{
    Call call = {context, routine, arguments,
                 .executor = {NULL, &context->world, &context->account, &context->status,
                              .threads = context->most_threads}};
    arguments->purpose = TO_PREPARE;
    if (!check(&call))
        return;
    describe_planner(&call, settings_key(context), true);
    executor_predict(&call.executor, follow_algorithm, &call, prediction);
}
