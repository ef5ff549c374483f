#include "comm/eigen/chase.h"

#include <math.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>

#include "comm/ranks/collectives.h"
#include "comm/ranks/failure.h"
#include "kernels/eigen/chain.h"
#include "kernels/matrix/team.h"

// A run of two windows can work on one sweep while the next run works on the sweep before.
enum { SHORTEST_RUN = 2, RUNS_FOR_A_WORKER = 4 };
// A run passes reflectors on to the next, and gives columns back to the one before.
enum { ONWARD, BACK, DIRECTIONS_OF_HANDOVER };

// What a run has handed over, by sweep in turn. A neighbour is never two sweeps behind.
typedef struct {
    Handover handovers[2];
    _Alignas(CACHE_LINE) atomic_int_fast64_t sweeps;
    int sending[2];
} Tray;

typedef struct {
    Executor *executor;
    const Chase *chase;
    Tridiagonal result;
    Window *windows; // this rank's
    char **chains;   // where those of each of its runs start, or NULL
    Tray *trays;     // by its run and direction
    Handover first;  // the column that the next sweep eliminates
    Requests requests;
} Job;

static int64_t runs_in(const Chase *chase)
{
    return ceil_div(chase->windows, chase->run_length);
}

// The windows of a rank, in their order.
static Axis windows_of(const Chase *chase, int rank)
{
    return (Axis){.extent = rank < chase->ranks ? chase->windows : 0,
                  chase->run_length,
                  chase->ranks,
                  rank % chase->ranks};
}

// The sweeps that find any of the matrix in a window.
static int64_t sweeps_in(const Chase *chase, int64_t window)
{
    return max64(0, chase->order - 1 - window * band_width(chase->type));
}

static int64_t chain_bytes(const Chase *chase, int64_t window)
{
    return round_up(sweeps_in(chase, window), LINKS_AT_ONCE) * link_bytes(chase->type);
}

// Where a window's chain starts among its rank's, which is also the length of those before it.
static int64_t chain_offset(const Chase *chase, int rank, int64_t window)
{
    Axis own = windows_of(chase, rank);
    int64_t offset = 0;
    for (int64_t local = 0; local < axis_count_below(own, window); local++)
        offset += chain_bytes(chase, axis_global(own, local));
    return offset;
}

static Chase divide_work(const Machine *machine, ElementType type, int64_t order)
{
    int64_t windows = ceil_div(order - 1, band_width(type)),
            most = max64(1, windows / SHORTEST_RUN);
    int ranks = (int)min64(most, machine->ranks), threads = (int)min64(most, machine->threads);
    // The first rank has room for all reflectors only while there are few ranks.
    bool by_threads = threads > ranks && machine->ranks <= 4;
    int workers = by_threads ? threads : ranks;
    return (Chase){type,
                   order,
                   windows,
                   max64(SHORTEST_RUN, windows / workers / RUNS_FOR_A_WORKER),
                   by_threads ? 1 : ranks,
                   .threads = by_threads ? threads : 1};
}

Chase chase_plan(Executor *executor, ElementType type, int64_t order, bool keeps_q)
{
    Chase chase = divide_work(executor->planner.problem.machine, type, order);
    if (keeps_q)
        chase.chains = executor_bytes(executor, chain_offset(&chase, 0, chase.windows));
    return chase;
}

double chase_seconds(const Machine *machine, ElementType type, int64_t order, int64_t count)
{
    const double seconds_per_window = 3e-6, share_of_kernel = 0.7;
    Chase chase = divide_work(machine, type, order);
    double n = (double)order, workers = chase.ranks * chase.threads,
           nodes = (double)machine->ranks / machine->ranks_per_node;
    double per_sweep =
        fmax((double)chase.windows / 2 / workers, SHORTEST_RUN) * seconds_per_window +
        (workers > 1) * 2 * machine->within_node.latency;
    double bytes = (count > 0) * n * (double)chase.windows / 2 * (double)link_bytes(type);
    return n * per_sweep +
           element_flops(type, order, order, count) /
               (share_of_kernel * machine->flop_rate * machine->ranks * machine->threads) +
           bytes * ((machine->ranks > 1) * 2 / COPY_RATE +
                    log2(nodes) / machine->between_nodes.bandwidth);
}

static Tray *tray_of(const Job *job, int64_t run, int direction)
{
    return &job->trays[run / job->chase->ranks * DIRECTIONS_OF_HANDOVER + direction];
}

static int tag_of(int64_t run, int direction)
{
    return FIRST_MULTIPLY_TAG + (int)run * DIRECTIONS_OF_HANDOVER + direction;
}

static void hand_over(Job *job, int64_t run, int direction, int64_t sweep, const Handover *handover)
{
    Tray *tray = tray_of(job, run, direction);
    int ranks = job->chase->ranks;
    while (tray->sending[sweep % 2] > 0)
        requests_await(&job->requests);
    tray->handovers[sweep % 2] = *handover;
    if (ranks == 1) {
        atomic_store_explicit(&tray->sweeps, sweep + 1, memory_order_release);
        return;
    }
    requests_send(&job->requests, &tray->handovers[sweep % 2], sizeof *handover,
                  (int)((run + (direction == ONWARD ? 1 : -1)) % ranks), tag_of(run, direction),
                  &tray->sending[sweep % 2]);
    job->executor->account->total.network_bytes += sizeof *handover;
}

// What `run` has handed over.
static void collect(Job *job, int64_t run, int direction, int64_t sweep, Handover *handover)
{
    if (job->chase->ranks == 1) {
        Tray *tray = tray_of(job, run, direction);
        for (int64_t looks = 1; atomic_load_explicit(&tray->sweeps, memory_order_acquire) <= sweep;
             looks++)
            if (looks % 128 == 0)
                sched_yield();
        *handover = tray->handovers[sweep % 2];
        return;
    }
    // After a failure MPI may still write to the buffer, so that cannot be on the stack.
    Tray *room =
        &job->trays[DIRECTIONS_OF_HANDOVER * ceil_div(runs_in(job->chase), job->chase->ranks)];
    requests_receive(&job->requests, room->handovers, sizeof *handover,
                     (int)(run % job->chase->ranks), tag_of(run, direction), room->sending);
    while (room->sending[0] > 0)
        requests_await(&job->requests);
    *handover = room->handovers[0];
}

// Each window but the run's last gets its next column at once. That one waits until it needs it.
static void chase_through_run(Job *job, int64_t run, int64_t sweep, char *chain)
{
    const Chase *chase = job->chase;
    bool is_complex = ELEMENTS[chase->type].reals == 2;
    int64_t width = band_width(chase->type), slot = sweep % width,
            before = (sweep + width - 1) % width;
    int64_t first = run * chase->run_length, end = first + chase->run_length, index = first;
    Window *window = job->windows + run / chase->ranks * chase->run_length;
    Handover reflector = job->first, column;
    if (run == 0)
        bulge_start(&reflector, is_complex, before, &job->result.d[sweep], &job->result.e[sweep]);
    else
        collect(job, run - 1, ONWARD, sweep, &reflector);
    for (; index < end && sweep < sweeps_in(chase, index); index++, window++) {
        if (sweep > 0 && (index + 1 == end || sweep > sweeps_in(chase, index + 1))) {
            column = (Handover){0};
            if (sweep <= sweeps_in(chase, index + 1))
                collect(job, run + 1, BACK, sweep - 1, &column);
            window_take(window, is_complex, before, &column);
        }
        if (chain) {
            link_store(chain + sweep * link_bytes(chase->type), chase->type, &reflector, slot);
            chain += chain_bytes(chase, index);
        }
        window_chase(window, is_complex, slot, &reflector);
        window_give(window, is_complex, slot, index == 0 ? &job->first : &column);
        if (index > first)
            window_take(window - 1, is_complex, slot, &column);
        else if (run > 0)
            hand_over(job, run, BACK, sweep, &column);
    }
    if (index == end && sweep < sweeps_in(chase, end))
        hand_over(job, run, ONWARD, sweep, &reflector);
}

// At each time, a run works on the sweep that the run before it has just done. It needs a column
// from the next run too, so a worker starts with its last run.
static void work(void *context, int thread, int threads)
{
    Job *job = context;
    const Chase *chase = job->chase;
    int64_t first = job->executor->world->rank + thread, workers = (int64_t)chase->ranks * threads;
    int64_t last = first + (ceil_div(runs_in(chase) - first, workers) - 1) * workers;
    for (int64_t time = 0; time < sweeps_in(chase, 0) && first < runs_in(chase); time++)
        for (int64_t run = last; run >= 0; run -= workers)
            if (run <= time && time - run < sweeps_in(chase, run * chase->run_length))
                chase_through_run(job, run, time - run, job->chains[run / chase->ranks]);
}

static void arrange(Job *job, Arena *arena)
{
    int64_t runs = ceil_div(runs_in(job->chase), job->chase->ranks),
            trays = runs * DIRECTIONS_OF_HANDOVER + 1;
    job->windows = arena_take(arena, runs * job->chase->run_length * (int64_t)sizeof(Window));
    job->chains = arena_take(arena, runs * (int64_t)sizeof(char *));
    job->trays = arena_take(arena, trays * (int64_t)sizeof(Tray));
    if (job->trays)
        memset(job->trays, 0, (size_t)trays * sizeof(Tray));
    requests_arrange(&job->requests, job->executor->world->comm, 2 * trays, arena);
}

typedef struct {
    Job *job;
    Arena memory;
    Matrix strips;
} Start;

static void run(void *data)
{
    Start *start = data;
    Job *job = start->job;
    const Chase *chase = job->chase;
    World *world = job->executor->world;
    Axis own = windows_of(chase, world->rank);
    int64_t width = band_width(chase->type), order = chase->order;
    View strips = start->strips.view;
    arrange(job, &start->memory);
    for (int64_t local = 0; local < axis_count(own); local++)
        window_load(&job->windows[local],
                    view_block(strips, 1, (width + 1) * local + 1, 2 * width, width));
    for (int64_t local = 0; local < axis_count(own); local += chase->run_length)
        job->chains[local / chase->run_length] =
            chase->chains
                ? chase->chains + chain_offset(chase, world->rank, axis_global(own, local))
                : NULL;
    if (chase->chains)
        memset(chase->chains, 0, (size_t)chain_offset(chase, world->rank, chase->windows));
    if (world->rank == 0)
        column_load(&job->first, view_block(strips, 0, 0, width + 1, 1));
    if (axis_count(own) > 0 && chase->ranks > 1)
        work(job, 0, 1);
    else if (axis_count(own) > 0)
        team_run("chase", chase->threads > 1 ? job->executor->threads : 1, work, job);
    while (job->requests.count > 0)
        requests_await(&job->requests);
    job->result.d[order - 1] = job->first.vector.parts[(order + width - 2) % width];
    job->result.e[order - 1] = 0;
    all_broadcast(job->result.d, (int)(order * (int64_t)sizeof(double)), 0, world->comm);
    all_broadcast(job->result.e, (int)(order * (int64_t)sizeof(double)), 0, world->comm);
    for (int64_t local = 0; local < axis_count(own) && chase->chains; local++)
        chain_finish(chase->chains + chain_offset(chase, world->rank, axis_global(own, local)),
                     chase->type, sweeps_in(chase, axis_global(own, local)));
}

// Each window's block comes with the row and column before it, which the first window needs.
void chase_bulges(Executor *executor, const Chase *chase, const Matrix *band, Tridiagonal result)
{
    Scratch before = executor->scratch;
    const World *world = executor->world;
    int64_t width = band_width(chase->type), most = axis_count(windows_of(chase, 0));
    Layout local = {distribution_replicated(2 * width + 1),
                    distribution_replicated((width + 1) * most)};
    Job job = {executor, chase, .result = result};
    Start start = {&job, .strips = executor_matrix(executor, band, local)};
    executor_scale(executor, &start.strips, 0);
    for (int64_t window = 0; window < chase->windows; window++) {
        int owner = axis_owner(windows_of(chase, 0), window);
        Range all = {0, matrix_rows(band)}, rows = {window * width, (window + 2) * width + 1},
              cols = {rows.first, rows.first + width + 1};
        Matrix block =
            matrix_block(band, world->rank, range_common(rows, all), range_common(cols, all));
        View place = view_block(start.strips.view, 0,
                                axis_count_below(windows_of(chase, owner), window) * (width + 1),
                                2 * width + 1, width + 1);
        Matrix copy = matrix_in(
            place, layout_on_one_rank(matrix_rows(&block), matrix_cols(&block), owner, world->size),
            world->rank);
        executor_move(executor, &copy, 0, 1, &block);
    }
    arrange(&job, &start.memory);
    start.memory = (Arena){executor_bytes(executor, start.memory.used), 0};
    if (executor->prediction && executor->prediction->machine)
        predict_work(executor->prediction,
                     chase_seconds(executor->prediction->machine, chase->type, chase->order, 0));
    executor_compute(executor, run, &start);
    executor->scratch = before;
}

// The chains reach beyond the last row, and the kernel beyond the last column.
Matrix chase_vectors(Executor *executor, const Chase *chase, int64_t count)
{
    const World *world = executor->world;
    int64_t size = ELEMENTS[chase->type].size, unit = CACHE_LINE / size;
    int64_t most = round_up(ceil_div(count, world->size), unit), stride = (most / unit | 1) * unit;
    int64_t rows = chase->order + band_width(chase->type) + 2 * LINKS_AT_ONCE;
    Layout layout = {distribution_normal(distribution_cyclic(count, (Cycle){max64(1, most), 0},
                                                             (GridDim){world->size, 1})),
                     distribution_replicated(chase->order)};
    View memory =
        view_dense(executor_bytes(executor, stride * rows * size), chase->type, stride, rows);
    Matrix stored = matrix_in(memory, layout, world->rank);
    executor_scale(executor, &(Matrix){layout, .view = memory}, 0);
    return matrix_transposed(&stored);
}

typedef struct {
    Executor *executor;
    const Chase *chase;
    View z;
    char *room;
} Return;

// A window's reflectors come before those of the next, whatever their sweeps.
static void apply_chains(void *data)
{
    const Return *job = data;
    const Chase *chase = job->chase;
    Courier courier = executor_courier(job->executor);
    for (int64_t window = 0; window < chase->windows; window++) {
        int owner = axis_owner(windows_of(chase, 0), window);
        char *chain = owner == courier.world->rank
                          ? chase->chains + chain_offset(chase, owner, window)
                          : job->room;
        courier_broadcast(&courier, &courier.world->nodes, owner, chain,
                          chain_bytes(chase, window));
        if (job->z.cols > 0)
            chain_apply(chain, sweeps_in(chase, window),
                        view_block(job->z, 1 + window * band_width(chase->type), 0, job->z.rows,
                                   job->z.cols),
                        courier.threads);
    }
}

void chase_back(Executor *executor, const Chase *chase, const Matrix *z)
{
    Scratch before = executor->scratch;
    const Machine *machine = executor->prediction ? executor->prediction->machine : NULL;
    if (machine)
        predict_work(executor->prediction,
                     chase_seconds(machine, chase->type, chase->order, matrix_cols(z)) -
                         chase_seconds(machine, chase->type, chase->order, 0));
    executor_compute(
        executor, apply_chains,
        &(Return){executor, chase, z->view, executor_bytes(executor, chain_bytes(chase, 0))});
    executor->scratch = before;
}
