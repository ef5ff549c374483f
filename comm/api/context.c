#include "comm/api/context.h"

#include "kernels/matrix/team.h"
#include <math.h>
#include <omp.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "instrument/machine/limits.h"
#include "kernels/matrix/integers.h"

static long number_in(const char *variable)
{
    const char *text = getenv(variable);
    return text ? strtol(text, NULL, 10) : 0;
}

// OMP_NUM_THREADS; else the cores that the rank is bound to, or its share of the node's.
static int default_threads(const World *world, double cgroup_cpus)
{
    static const char *const LOCAL_RANKS[] = {"MPI_LOCALNRANKS", "OMPI_COMM_WORLD_LOCAL_SIZE"};
    cpu_set_t mine, everyones;
    int64_t ranks = world->node_size;
    if (sched_getaffinity(0, sizeof mine, &mine) != 0)
        CPU_ZERO(&mine);
    everyones = mine;
    all_reduce(&everyones, sizeof everyones, MPI_BYTE, MPI_BOR, world->node);
    if (number_in("OMP_NUM_THREADS") > 0)
        return omp_get_max_threads();
    // Ranks outside the communicator compete for the cores of one that is not bound.
    for (size_t i = 0; i < 2 && CPU_COUNT(&mine) == sysconf(_SC_NPROCESSORS_ONLN); i++)
        ranks = max64(ranks, number_in(LOCAL_RANKS[i]));
    double share = fmin(CPU_COUNT(&everyones), cgroup_cpus) / (double)ranks;
    return (int)clamp64((int64_t)share, 1,
                        max64(1, min64(CPU_COUNT(&mine), omp_get_max_threads())));
}

// Plans must be the same everywhere, so they go by the first rank's core.
static void survey(gridmul_context *context)
{
    const World *world = &context->world;
    Limits limits = limits_read();
    double memory = fmin(fmin(limits.available_bytes, limits.cgroup_free_bytes), 0x1p62) / 2;
    double least[1 + 5 * ELEMENT_TYPES] = {memory}, *figures = least + 1;
    for (int type = 0; type < ELEMENT_TYPES; type++, figures += 5) {
        Site *site = &context->sites[type];
        context->kernels[type] = site_use_kernel(site, type);
        context->blockings[type] = site->blocking;
        figures[0] = site->has_microkernel;
        figures[2] = -(figures[1] = (double)site->blocking.tile_rows);
        figures[4] = -(figures[3] = (double)site->blocking.tile_cols);
    }
    all_reduce(least, 1 + 5 * ELEMENT_TYPES, MPI_DOUBLE, MPI_MIN, world->comm);
    all_broadcast(context->sites, sizeof context->sites, 0, world->comm);
    figures = least + 1;
    for (Site *site = context->sites; site < context->sites + ELEMENT_TYPES; site++, figures += 5) {
        site->has_microkernel = figures[0] != 0;
        site->same_kernel_everywhere = figures[1] == -figures[2] && figures[3] == -figures[4];
    }
    context->default_memory = least[0];
    context->default_threads = default_threads(world, limits.cgroup_cpus);
    context->most_threads = (int)all_reduce_figure(context->default_threads, MPI_MAX, world->comm);
}

static int open_context(MPI_Comm comm, int rows, int cols, int layers, gridmul_context **result)
{
    int size;
    MPI_Comm_size(comm, &size);
    gridmul_context *context = calloc(1, sizeof *context);
    bool sound =
        result && rows > 0 && cols > 0 && layers > 0 && (double)rows * cols * layers == size;
    double most[] = {!sound, !context, rows, -(double)rows, cols, -(double)cols};
    all_reduce(most, 6, MPI_DOUBLE, MPI_MAX, comm);
    sound = sound && most[0] == 0 && most[2] == -most[3] && most[4] == -most[5];
    if (!sound || !context || most[1] != 0) {
        free(context);
        MPI_Comm_free(&comm);
        return sound ? GRIDMUL_MACHINE_FAILED : GRIDMUL_BAD_ARGUMENT;
    }
    context->grid[0] = (Side){rows, 1};
    context->grid[1] = (Side){cols, rows};
    context->grid[2] = (Side){layers, rows * cols};
    context->threads = context->options.memory = context->options.rank_memory = AUTO;
    context->options.slabs = ON;
    context->options.settings = (Settings){AUTO, AUTO, AUTO, AUTO, AUTO, AUTO, ON, AUTO, AUTO, 0};
    if (!world_open(&context->world, comm) || !engine_open(&context->engine, &context->world)) {
        gridmul_destroy(context);
        return GRIDMUL_MACHINE_FAILED;
    }
    survey(context);
    *result = context;
    return GRIDMUL_SUCCESS;
}

static bool mpi_is_running(void)
{
    int started, finished;
    MPI_Initialized(&started);
    MPI_Finalized(&finished);
    return started && !finished;
}

int gridmul_create_layered(MPI_Comm comm, int rows, int cols, int layers, gridmul_context **context)
{
    int joins_two_groups = 0;
    if (context)
        *context = NULL;
    if (!mpi_is_running() || comm == MPI_COMM_NULL ||
        (MPI_Comm_test_inter(comm, &joins_two_groups), joins_two_groups))
        return GRIDMUL_BAD_ARGUMENT;
    MPI_Comm own;
    MPI_Request request;
    MPI_Comm_idup(comm, &own, &request);
    wait_for(&request);
    traps_hold();
    int code = open_context(own, rows, cols, layers, context);
    traps_restore();
    return code;
}

int gridmul_create(MPI_Comm comm, int rows, int cols, gridmul_context **context)
{
    return gridmul_create_layered(comm, rows, cols, 1, context);
}

int gridmul_create_fortran(MPI_Fint comm, int rows, int cols, gridmul_context **context)
{
    return gridmul_create(mpi_is_running() ? MPI_Comm_f2c(comm) : MPI_COMM_NULL, rows, cols,
                          context);
}

void gridmul_release(gridmul_context *context)
{
    if (!context)
        return;
    engine_release(&context->engine);
    buffer_free(&context->initial_c);
    context->own_bytes = context->ring_bytes = context->copy_bytes = 0;
}

void gridmul_destroy(gridmul_context *context)
{
    if (!context)
        return;
    // A program may leave this until after MPI has ended, and freed its own objects.
    bool running = mpi_is_running();
    context->engine.window.open &= running;
    gridmul_release(context);
    engine_close(&context->engine);
    if (running) {
        world_close(&context->world);
        MPI_Comm_free(&context->world.comm);
    }
    buffer_free(&context->world.tables);
    free(context);
}

const char *gridmul_error(const gridmul_context *context)
{
    return context
               ? context->status.message
               : "there is no context: gridmul_create needs MPI running, an intracommunicator of "
                 "rows x cols ranks, the same grid on every rank, and a little memory";
}

void gridmul_last_timings(const gridmul_context *context, gridmul_timings *timings)
{
    *timings = context->timings;
}

void gridmul_last_verification(const gridmul_context *context, gridmul_verification *verification)
{
    *verification = context->verification;
}

void gridmul_observe(gridmul_context *context, void (*flops_done)(void *data, double flops),
                     void (*step_done)(void *data, const gridmul_step *step), void *data)
{
    context->observer.flops_done = flops_done;
    context->observer.step_done = step_done;
    context->observer.data = data;
}

int context_threads(const gridmul_context *context)
{
    return team_start(context->threads != AUTO ? (int)context->threads : context->default_threads);
}

double context_memory(const gridmul_context *context)
{
    const Options *options = &context->options;
    if (options->memory == AUTO && options->rank_memory == AUTO)
        return context->default_memory;
    return fmin(options->memory != AUTO ? (double)options->memory : 0x1p62,
                options->rank_memory != AUTO
                    ? (double)options->rank_memory * context->world.largest_node
                    : 0x1p62);
}

static Link link_of(gridmul_link given, Link assumed)
{
    return (Link){given.latency_seconds > 0 ? given.latency_seconds : assumed.latency,
                  given.bytes_per_second > 0 ? given.bytes_per_second : assumed.bandwidth,
                  given.core_seconds_per_byte, given.bytes_per_second > 0};
}

Site context_site(const gridmul_context *context, ElementType type)
{
    Site site = context->sites[type];
    site.ranks = context->world.size;
    site.ranks_per_node = context->world.largest_node;
    site.nodes = &context->world.nodes;
    site.threads = context->most_threads;
    site.within_node = link_of(context->options.within_node, ASSUMED_WITHIN_NODE);
    site.between_nodes = link_of(context->options.between_nodes, ASSUMED_BETWEEN_NODES);
    if (context->options.flop_rate > 0)
        site.flop_rate = context->options.flop_rate * (ELEMENTS[type].single ? 2 : 1);
    return site;
}

bool context_agree(gridmul_context *context, Vote *vote)
{
    Status *status = &context->status;
    int64_t key = (int64_t)(vote->arguments >> 2);
    int64_t most[] = {status->code, vote->readiness, context_threads(context), key, -key};
    int first;
    if (context->world.size > 1)
        all_reduce(most, 5, MPI_INT64_T, MPI_MAX, context->world.comm);
    if (most[0] != 0)
        agree_on_failure(context->world.comm, &status->code, status->message,
                         sizeof status->message, &first);
    else if (most[3] != -most[4])
        status_set(status, EXIT_INPUT,
                   "the ranks differ in sizes, blocks, scalars or settings; only data, ld and "
                   "grid.threads may differ");
    vote->readiness = (Readiness)most[1];
    context->most_threads = (int)most[2];
    return status->code == 0;
}

bool context_require_memory(gridmul_context *context, bool reserved)
{
    return reserved || status_fail(&context->status, EXIT_MACHINE,
                                   "out of memory for the workspace on rank %d; with a lower "
                                   "run.memory it is smaller",
                                   context->world.rank);
}

void context_reserve(gridmul_context *context, int64_t bytes)
{
    context->own_bytes = fmax(context->own_bytes, (double)bytes);
    context_require_memory(context, engine_reserve(&context->engine, bytes, 0, 1));
}

uint64_t key_of_bytes(uint64_t key, const void *bytes, size_t count)
{
    for (size_t first = 0; first < count; first += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + first,
               (size_t)min64(sizeof word, (int64_t)(count - first)));
        key = key_mix(key, word);
    }
    return key;
}
