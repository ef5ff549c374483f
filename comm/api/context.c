#include "comm/api/context.h"

#include <math.h>
#include <stdlib.h>

#include "comm/api/survey.h"
#include "kernels/matrix/team.h"

typedef struct {
    MPI_Comm parent, comm;
    int rows, cols, layers;
    bool has_result;
    gridmul_context *context; // NULL when there is no memory for it
    int code;
} Creation;

// Unlike MPI_Comm_dup, this runs none of the program's attribute callbacks. Running out of
// communicators must not end the program, whatever its error handler.
static void make_communicator(void *data)
{
    Creation *creation = data;
    MPI_Errhandler handler;
    MPI_Group group;
    MPI_Comm own;
    int joins_two_groups;
    mpi_require(MPI_Comm_test_inter(creation->parent, &joins_two_groups));
    creation->code = joins_two_groups ? GRIDMUL_BAD_ARGUMENT : GRIDMUL_MACHINE_FAILED;
    if (joins_two_groups)
        return;
    mpi_require(MPI_Comm_group(creation->parent, &group));
    mpi_require(MPI_Comm_get_errhandler(creation->parent, &handler));
    mpi_note(MPI_Comm_set_errhandler(creation->parent, MPI_ERRORS_RETURN));
    if (mpi_note(MPI_Comm_create(creation->parent, group, &own)) &&
        mpi_note(MPI_Comm_set_errhandler(own, MPI_ERRORS_RETURN)))
        creation->comm = own;
    mpi_note(MPI_Comm_set_errhandler(creation->parent, handler));
    mpi_note(MPI_Errhandler_free(&handler));
    mpi_note(MPI_Group_free(&group));
}

static void survey(gridmul_context *context)
{
    World *world = &context->world;
    Limits limits = limits_read();
    survey_machines(world, &limits, context->machines);
    for (int type = 0; type < ELEMENT_TYPES; type++) {
        context->kernels[type] = kernel_here(type, &(bool){0});
        context->blockings[type] = blocking_here(type, &context->kernels[type]);
    }
    context->default_threads = survey_threads(world, &limits);
    context->most_threads = (int)all_reduce_figure(context->default_threads, MPI_MAX, world->comm);
    world_connect(world, context->most_threads);
    world_free_node(world);
}

static void open_context(void *data)
{
    Creation *creation = data;
    gridmul_context *context = creation->context;
    double rows = creation->rows, cols = creation->cols, layers = creation->layers;
    int size;
    mpi_require(MPI_Comm_size(creation->comm, &size));
    bool sound = creation->has_result && rows > 0 && cols > 0 && rows * cols * layers == size;
    double most[] = {
        !sound, !context || (context->owns_engine && !context->engine), rows, -rows, cols, -cols};
    all_reduce(most, 6, MPI_DOUBLE, MPI_MAX, creation->comm);
    if (most[0] != 0 || most[2] != -most[3] || most[4] != -most[5])
        creation->code = GRIDMUL_BAD_ARGUMENT;
    else if (context && most[1] == 0 && world_open(&context->world, creation->comm)) {
        survey(context);
        context_set_grid(context, creation->rows, creation->cols, creation->layers);
        context->options = options_default();
        creation->code = GRIDMUL_SUCCESS;
    }
}

static bool mpi_has_ended(void)
{
    int finished;
    return MPI_Finalized(&finished) != MPI_SUCCESS || finished;
}

// MPI Sessions make communicators without MPI_Init, but never the predefined ones.
static bool is_usable(MPI_Comm comm)
{
    int started;
    return comm != MPI_COMM_NULL && !mpi_has_ended() && MPI_Initialized(&started) == MPI_SUCCESS &&
           (started || (comm != MPI_COMM_WORLD && comm != MPI_COMM_SELF));
}

static void free_communicator(void *comm)
{
    mpi_note(MPI_Comm_free(comm));
}

static void discard(gridmul_context *context, MPI_Comm comm)
{
    // A program may leave this until after MPI has ended, and freed its own objects.
    if (!mpi_has_ended())
        failure_guard(MPI_COMM_NULL, free_communicator, &comm, &(Status){0});
    if (!context)
        return;
    if (context->owns_engine && context->engine) {
        engine_release(context->engine);
        free(context->engine);
    }
    world_close(&context->world);
    free(context);
}

int context_create(MPI_Comm comm, int rows, int cols, int layers, bool owns_engine,
                   gridmul_context **context)
{
    Creation creation = {
        comm, MPI_COMM_NULL, rows, cols, layers, context != NULL, .code = GRIDMUL_MACHINE_FAILED};
    Status status = {0};
    if (context)
        *context = NULL;
    if (!is_usable(comm))
        return GRIDMUL_BAD_ARGUMENT;
    if (!failure_guard(MPI_COMM_NULL, make_communicator, &creation, &status) ||
        creation.comm == MPI_COMM_NULL)
        return creation.code;
    if ((creation.context = calloc(1, sizeof *creation.context))) {
        creation.context->world.node = MPI_COMM_NULL;
        creation.context->owns_engine = owns_engine;
        creation.context->engine = owns_engine ? calloc(1, sizeof(Engine)) : NULL;
    }
    traps_hold();
    bool mpi_worked = failure_guard(creation.comm, open_context, &creation, &status);
    traps_restore();
    if (mpi_worked && creation.code == GRIDMUL_SUCCESS && context)
        *context = creation.context;
    else if (mpi_worked)
        discard(creation.context, creation.comm);
    return mpi_worked ? creation.code : GRIDMUL_MACHINE_FAILED;
}

void context_imagine(gridmul_context *context, const Machine *machine, ElementType type)
{
    context->world = (World){.size = machine->ranks,
                             .largest_node = machine->ranks_per_node,
                             .nodes.count = (int)ceil_div(machine->ranks, machine->ranks_per_node)};
    context->is_imagined = true;
    context->machines[type] = *machine;
    context->blockings[type] = machine->blocking;
    context->most_threads = machine->threads;
    context->options = options_default();
}

void context_set_grid(gridmul_context *context, int rows, int cols, int layers)
{
    context->dims[0] = (GridDim){rows, 1};
    context->dims[1] = (GridDim){cols, rows};
    context->dims[2] = (GridDim){layers, rows * cols};
}

int gridmul_create_layered(MPI_Comm comm, int rows, int cols, int layers, gridmul_context **context)
{
    return context_create(comm, rows, cols, layers, true, context);
}

int gridmul_create(MPI_Comm comm, int rows, int cols, gridmul_context **context)
{
    return gridmul_create_layered(comm, rows, cols, 1, context);
}

int gridmul_create_fortran(MPI_Fint comm, int rows, int cols, gridmul_context **context)
{
    // Before MPI 4 there are no sessions, and converting a handle needs MPI_Init.
    bool converts = MPI_VERSION >= 4 ? !mpi_has_ended() : is_usable(MPI_COMM_SELF);
    return gridmul_create(converts ? MPI_Comm_f2c(comm) : MPI_COMM_NULL, rows, cols, context);
}

// After MPI has failed, unfinished messages may still write to the context's memory, so it stays.
void gridmul_release(gridmul_context *context)
{
    if (context && !context->mpi_failed)
        engine_release(context->engine);
}

void gridmul_destroy(gridmul_context *context)
{
    if (context && !context->mpi_failed)
        discard(context, context->world.comm);
}

const char *gridmul_error(const gridmul_context *context)
{
    return context ? context->status.message
                   : "there is no context: gridmul_create needs MPI running, an intracommunicator "
                     "of rows x cols ranks, the same grid on every rank, a few free communicators, "
                     "and a little memory";
}

int gridmul_set(gridmul_context *context, const char *key, const char *value)
{
    if (!context)
        return GRIDMUL_BAD_ARGUMENT;
    status_clear(&context->status);
    options_set(&context->options, key ? key : "", value ? value : "", &context->status);
    return context->status.code;
}

int gridmul_set_rates(gridmul_context *context, double float64_flops_per_second,
                      gridmul_link within_node, gridmul_link between_nodes)
{
    const double rates[] = {float64_flops_per_second,           within_node.latency_seconds,
                            within_node.bytes_per_second,       within_node.core_seconds_per_byte,
                            between_nodes.latency_seconds,      between_nodes.bytes_per_second,
                            between_nodes.core_seconds_per_byte};
    if (!context)
        return GRIDMUL_BAD_ARGUMENT;
    status_clear(&context->status);
    for (size_t i = 0; i < sizeof rates / sizeof *rates; i++)
        if (!isfinite(rates[i]) || rates[i] < 0) {
            status_set(&context->status, EXIT_INPUT, "rates must be finite and not negative");
            return context->status.code;
        }
    context->options.flop_rate = float64_flops_per_second;
    context->options.within_node = within_node;
    context->options.between_nodes = between_nodes;
    return GRIDMUL_SUCCESS;
}

void gridmul_last_timings(const gridmul_context *context, gridmul_timings *timings)
{
    *timings = context->account.total;
}

void gridmul_last_verification(const gridmul_context *context, gridmul_verification *verification)
{
    *verification = context->verification;
}

void gridmul_observe(gridmul_context *context, void (*flops_done)(void *data, double flops),
                     void (*step_done)(void *data, const gridmul_step *step), void *data)
{
    context->account.observer = (Observer){flops_done, step_done, data};
}
