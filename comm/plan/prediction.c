// docs/architecture.md derives the terms, under "The cost model".
#include "comm/plan/prediction.h"

#include <math.h>
#include <stdlib.h>

#include "comm/ranks/world.h"
#include "kernels/matrix/integers.h"

// The shares of the micro-kernel's rate that a panel's triangular solve and its factorization
// reach.
static const double SOLVING_SHARE = 0.55, PIVOTING_SHARE = 0.4;
// A swapped entry is a cache miss.
static const double SECONDS_PER_SWAP = 2.5e-9;

static bool is_timed(const Prediction *prediction)
{
    return prediction && prediction->machine;
}

static double size_of(ElementType type)
{
    return (double)ELEMENTS[type].size;
}

// Of the entries that are stored.
static double share_stored(const Matrix *matrix)
{
    enum { SAMPLES = 32 };
    double stored = 0, rows = (double)matrix_rows(matrix);
    for (int sample = 0; sample < SAMPLES; sample++)
        stored += (double)range_length(range_common(
            triangle_rows(matrix->triangle, matrix_cols(matrix) * (2 * sample + 1) / (2 * SAMPLES)),
            (Range){0, matrix_rows(matrix)}));
    return stored / SAMPLES / fmax(1, rows);
}

static double bytes_of(const Matrix *matrix)
{
    return (double)matrix_rows(matrix) * (double)matrix_cols(matrix) * size_of(matrix->view.type);
}

static void add_time(Prediction *prediction, TimeCost time)
{
    prediction->time.compute += time.compute;
    prediction->time.network += time.network;
    prediction->time.total += time.total;
    prediction->time.messages += time.messages;
}

// Bytes that the ranks along `dim` exchange, in rounds that no product hides.
typedef struct {
    GridDim dim;
    double bytes, rounds;
    double busy;  // how many of a line's ranks send or receive nearly all of the bytes
    double peers; // that a rank hears from in a round
} Transfer;

static void add_transfer(Prediction *prediction, Transfer transfer)
{
    const Machine *machine = prediction->machine;
    GridDim dim = transfer.dim;
    if (dim.size == 1)
        return;
    double together = (double)clamp64(machine->ranks_per_node / dim.stride, 1, dim.size);
    double abroad = 1 - (together - 1) / (dim.size - 1), own = transfer.bytes / machine->ranks;
    const Link *link = abroad > 0 ? &machine->between_nodes : &machine->within_node;
    double link_bytes = abroad * own * machine->ranks_per_node,
           messages = transfer.rounds * transfer.peers;
    double network =
        CONTENTION * link_bytes * dim.size / fmax(transfer.busy, together) / link->bandwidth +
        transfer.rounds * link->latency;
    double core = (1 - abroad) * own / machine->within_node.bandwidth +
                  2 * MESSAGE_OVERHEAD * messages * link->latency;
    // The cores handle the bytes while the link carries others.
    add_time(
        prediction,
        (TimeCost){core, network, core + fmax(network, abroad * own * link->core_cost), messages});
    prediction->network_bytes += transfer.bytes;
    prediction->link_bytes += link_bytes;
}

static void add_work(Prediction *prediction, double seconds)
{
    add_time(prediction, (TimeCost){.compute = seconds, .total = seconds});
}

static GridDim all_ranks(const Prediction *prediction)
{
    return (GridDim){prediction->machine->ranks, 1};
}

// A redistribution of `bytes` from `owners` ranks of each line, in which each entry is as likely to
// go to any rank of the line.
static void add_scatter(Prediction *prediction, GridDim dim, double bytes, double rounds,
                        double owners)
{
    add_work(prediction, bytes / prediction->machine->ranks / COPY_RATE);
    add_transfer(prediction, (Transfer){dim, bytes * (1 - 1.0 / dim.size), rounds, owners,
                                        fmin(owners, dim.size - 1)});
}

static bool lie_alike(Distribution first, Distribution second)
{
    return layouts_match(&(Layout){first, first}, &(Layout){second, second});
}

// Where the rows lie alike at both ends, entries move only along the process rows, and so on.
static void add_move(Prediction *prediction, const Layout *to, const Layout *from, double bytes)
{
    bool rows = lie_alike(to->rows, from->rows), cols = lie_alike(to->cols, from->cols);
    GridDim dim = all_ranks(prediction);
    if (rows || cols)
        dim = rows && cols ? NO_DIM : rows ? from->cols.fast : from->rows.fast;
    // A transpose leaves the ranks on the grid's diagonal idle.
    add_scatter(prediction, dim, bytes, 1,
                dim.size - (rows || cols ? 0 : sqrt(dim.size) * (dim.size > 2)));
}

void predict_move(Prediction *prediction, const Layout *to, const Matrix *from)
{
    if (is_timed(prediction))
        add_move(prediction, to, &from->layout, bytes_of(from) * share_stored(from));
}

void predict_scaling(Prediction *prediction, const Matrix *matrix)
{
    const Machine *machine = prediction ? prediction->machine : NULL;
    if (machine)
        add_work(prediction, bytes_of(matrix) / machine->ranks / machine->threads / COPY_RATE);
}

// A swap moves two entries of each column, and a random pivot lies on any process row.
static void add_swaps(Prediction *prediction, const Matrix *matrix, double entries, double rounds,
                      double busy)
{
    GridDim down = matrix->layout.rows.fast;
    const Machine *machine = prediction->machine;
    add_work(prediction,
             entries * SECONDS_PER_SWAP / machine->ranks / (down.size > 1 ? 1 : machine->threads));
    add_transfer(prediction,
                 (Transfer){down, entries * size_of(matrix->view.type) * (1 - 1.0 / down.size),
                            rounds, fmin(busy, down.size), down.size - 1});
}

void predict_swaps(Prediction *prediction, const Matrix *matrix, int64_t swaps)
{
    double moved = (double)min64(2 * swaps, matrix_rows(matrix));
    if (is_timed(prediction))
        add_swaps(prediction, matrix,
                  fmin(moved, 1.5 * (double)swaps) * (double)matrix_cols(matrix), 1, INFINITY);
}

static int node_of(const Machine *machine, int rank)
{
    return machine->nodes ? machine->nodes->group_of[rank] : rank / machine->ranks_per_node;
}

// Every member of a line needs every other's pieces of an operand. Each group takes those from
// other groups by MPI, once. `share` is how much of the plan's operand is sent.
static void add_broadcast(Prediction *prediction, const Plan *plan, const LinkLoad *load,
                          Operand operand, double share)
{
    const Machine *machine = prediction->machine;
    int *last_line_on_node = calloc((size_t)machine->ranks, sizeof(int));
    prediction->network_bytes += last_line_on_node ? 0 : NAN;
    for (int rank = 0; rank < machine->ranks && last_line_on_node; rank++) {
        Line line = grid_line(&plan->grid, operand, rank);
        int groups = 0;
        if (line.me > 0 || line.size == 1)
            continue;
        for (int member = 0; member < line.size; member++) {
            int node = node_of(machine, line_rank(line, member));
            groups += !plan->shared || operand == OPERAND_C || last_line_on_node[node] != rank + 1;
            last_line_on_node[node] = rank + 1;
        }
        double bytes = share * traffic_holding(plan, operand, rank).line;
        prediction->network_bytes += bytes * (groups - 1);
        prediction->shared_bytes += bytes * (line.size - groups);
    }
    free(last_line_on_node);
    prediction->link_bytes += share * load->flows[operand].fetched;
    prediction->groups[operand] = cost_groups(plan, load, operand);
}

static LinkLoad load_of(const Plan *plan, const Machine *machine)
{
    return traffic_link_load(plan, machine, machine->ranks + machine->ranks_per_node);
}

void predict_multiply(Prediction *prediction, const Plan *plan, const Matrix operands[OPERANDS])
{
    if (prediction)
        prediction->moves_result |= plan->moves[OPERAND_C];
    if (!is_timed(prediction))
        return;
    Plan aligned = plan_aligned(plan);
    LinkLoad load = load_of(&aligned, prediction->machine);
    double multiplied = 1;
    for (int operand = 0; operand < OPERANDS; operand++) {
        const Matrix *matrix = &operands[operand];
        Layout layout = grid_layout(&plan->grid, operand),
               mirror = layout_transposed(matrix->layout);
        double stored = share_stored(matrix);
        bool mirrored = operand != OPERAND_C && matrix_is_mirrored(matrix);
        multiplied *= mirrored ? 1 : stored;
        add_broadcast(prediction, &aligned, &load, operand, 1);
        if (plan->moves[operand])
            add_move(prediction, &layout, &matrix->layout, bytes_of(matrix) * stored);
        if (mirrored)
            add_move(prediction, &layout, &mirror, bytes_of(matrix) * (1 - stored));
        aligned.moves[operand] = false;
    }
    aligned.skipped = 1 - multiplied;
    add_time(prediction, cost_time(&aligned, prediction->machine, &load));
}

// The busiest rank's share of some indices is on average half a block more than an even one.
static double busiest_share(double extent, int64_t block, int owners)
{
    return fmin(extent, extent / owners + (double)block * (1 - 1.0 / owners) / 2);
}

// How many process rows, or columns, hold a step's indices.
static double owners_of(const Distribution *distribution, double depth)
{
    return fmin(distribution->fast.size, ceil(depth / (double)distribution->cycle.block));
}

// A step fetches the shares of its two panels, makes them, and broadcasts them while the update of
// the step before goes on. Only the broadcasts are hidden.
void predict_sweep(Prediction *prediction, const Plan *plan, const Matrix *target, bool factors,
                   bool pivots)
{
    enum { SAMPLES = 64 };
    if (!is_timed(prediction))
        return;
    const Machine *machine = prediction->machine;
    Plan aligned = plan_aligned(plan);
    LinkLoad load = load_of(&aligned, machine);
    const Distribution *down = &target->layout.rows, *across = &target->layout.cols;
    Operand column_panel = target->transposed ? OPERAND_B : OPERAND_A;
    double k = (double)plan->grid.k, depth = (double)plan->panel, steps = ceil(k / depth),
           samples = fmin(steps, SAMPLES), repeats = steps / samples, size = size_of(plan->type);
    double seconds_per_term = element_flops(plan->type, 1, 1, 1) / machine->flop_rate;
    // Cholesky mirrors its column panel, and updates only a triangle.
    bool mirrors = factors && !pivots;
    // On slow links, LU first gathers each panel on one process column.
    bool gathers = pivots && machine->ranks > machine->ranks_per_node &&
                   machine->between_nodes.bandwidth < SLOW_BYTES_PER_SECOND;
    GridDim all = all_ranks(prediction), electors = gathers ? down->fast : all;
    double stored = mirrors ? 0.5 : 1, sent[2] = {0};
    for (int sample = 0; sample < samples; sample++) {
        double end = fmin(k, depth * (repeats * (sample + 0.5) + 0.5));
        double rows = (double)down->extent - factors * end, cols = (double)across->extent - end;
        double own_rows = busiest_share(rows, down->cycle.block, down->fast.size),
               own_cols = busiest_share(cols, across->cycle.block, across->fast.size);
        const double shares[] = {rows / (double)down->extent / samples,
                                 cols / (double)across->extent / samples};
        double update = stored * own_rows * own_cols * (depth + CALL_DEPTH) * seconds_per_term +
                        (own_rows + own_cols) * depth * size / READ_RATE +
                        2 * (rows + cols) / machine->ranks * depth * size / COPY_RATE;
        double solved = depth * depth / 2 * (pivots ? cols : rows) / machine->ranks;
        double pivoted =
            factors * depth * depth / 2 * (pivots * rows / machine->ranks + depth * 2 / 3);
        double link = 0, core = 0;
        for (int kind = 0; kind < 2; kind++) {
            const Flow *flow = &load.flows[column_panel ^ kind];
            double bytes = shares[kind] * flow->fetched;
            sent[kind] += shares[kind];
            link += CONTENTION * bytes / machine->between_nodes.bandwidth;
            core += bytes / fmax(1, flow->lines) * machine->between_nodes.core_cost;
        }
        double work = repeats * update / machine->threads + core;
        add_time(prediction, (TimeCost){work, link, fmax(work, link), 0});
        add_work(prediction, repeats * seconds_per_term / machine->threads *
                                 (solved / SOLVING_SHARE + pivoted / PIVOTING_SHARE));
        double panel = repeats * depth * size, holders = owners_of(across, depth);
        if (gathers)
            add_transfer(prediction, (Transfer){across->fast, panel * rows * (1 - 1 / holders),
                                                repeats, 1, holders - 1});
        add_scatter(prediction, across->fast, panel * rows, repeats, gathers ? 1 : holders);
        add_scatter(prediction, mirrors ? all : down->fast, panel * cols, repeats,
                    mirrors ? all.size : owners_of(down, depth));
        if (pivots)
            add_swaps(prediction, target, repeats * 2 * depth * cols, repeats,
                      2 * owners_of(down, depth));
    }
    for (int kind = 0; kind < 2; kind++) {
        add_broadcast(prediction, &aligned, &load, column_panel ^ kind, sent[kind]);
        prediction->time.messages += steps * (prediction->groups[column_panel ^ kind] - 1);
    }
    // Every rank gets the diagonal block, and each column's pivot is elected in rounds of four.
    add_transfer(
        prediction,
        (Transfer){all, (pivots ? 1 : 0.5) * k * depth * size * (all.size - 1), 2 * steps,
                   fmax(down->fast.size, owners_of(down, depth) * owners_of(across, depth)), 1});
    double rounds = (pivots ? k : factors * steps) * ceil(log2(electors.size) / 2),
           rivals = fmin(3, electors.size - 1);
    add_transfer(prediction,
                 (Transfer){electors, pivots * rounds * rivals * electors.size * depth * size,
                            rounds, electors.size, rivals});
}

void predict_workspace(Prediction *prediction, const Plan *plan, const Machine *planned_for,
                       double scratch)
{
    Plan aligned = plan_aligned(plan);
    Workspace *most = &prediction->workspace, own = cost_workspace(&aligned, planned_for);
    if (prediction->steps == 0) {
        prediction->panel = plan->panel;
        prediction->slots = plan->slots;
    }
    prediction->steps += (double)plan_steps(plan, (Position){0});
    most->own = fmax(most->own,
                     (plan->node_bytes - plan->ring_bytes + scratch) / planned_for->ranks_per_node);
    most->rings = fmax(most->rings, own.rings);
    most->ring_share = fmax(most->ring_share, own.ring_share);
}

// The memory-independent bound of Al Daas, Ballard, Grigori, Kumar and Rouse: the data that a
// rank must touch, less what it holds. Its three cases are a 1D, 2D and 3D split of the work.
double predict_least_bytes(const Plan *plan)
{
    double m = (double)plan->grid.m, n = (double)plan->grid.n, k = (double)plan->grid.k;
    double small = fmin(m, fmin(n, k)), large = fmax(m, fmax(n, k));
    double middle = m + n + k - small - large,
           ranks = (double)plan->grid.rows.size * plan->grid.cols.size * plan->grid.layers.size;
    double touched = 3 * pow(small * middle * large / ranks, 2.0 / 3);
    if (plan->idle)
        return 0;
    if (ranks <= large / middle)
        touched = large * (middle + small) / ranks + middle * small;
    else if (ranks <= large * middle / (small * small))
        touched = 2 * small * sqrt(large * middle / ranks) + large * middle / ranks;
    double held = large * middle + large * small + middle * small;
    return fmax(0, floor(ranks * touched - held)) * (double)ELEMENTS[plan->type].size;
}
