// docs/architecture.md derives the terms, under "The cost model".
#include "comm/plan/prediction.h"

#include <math.h>
#include <stdlib.h>

#include "comm/ranks/world.h"
#include "kernels/matrix/integers.h"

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

void prediction_add_time(Prediction *prediction, TimeCost time)
{
    prediction->time.compute += time.compute;
    prediction->time.network += time.network;
    prediction->time.total += time.total;
    prediction->time.messages += time.messages;
}

void prediction_add_bytes(Prediction *prediction, double bytes, double abroad)
{
    const Machine *machine = prediction->machine;
    double through_mpi = prediction->shares ? abroad : 1;
    prediction->network_bytes += bytes * through_mpi;
    prediction->shared_bytes += bytes * (1 - through_mpi);
    prediction->link_bytes += bytes * abroad * machine->ranks_per_node / machine->ranks;
}

double operation_overhead(const Machine *machine)
{
    double levels = log2(machine->ranks),
           nodes = log2((double)machine->ranks / machine->ranks_per_node);
    return (2 + 0.8 * levels * levels + 2 * (machine->threads > 1)) * machine->within_node.latency +
           2 * nodes * machine->between_nodes.latency;
}

void predict_trade(Prediction *prediction, Trade trade)
{
    const Machine *machine = prediction->machine;
    GridDim dim = trade.dim;
    if (dim.size == 1)
        return;
    double together = ranks_together(machine, dim), abroad = 1 - (together - 1) / (dim.size - 1);
    double own = trade.bytes / machine->ranks, skew = dim.size / fmax(trade.busy, together);
    const Link *link = abroad > 0 ? &machine->between_nodes : &machine->within_node;
    double messages = trade.rounds * trade.peers * (prediction->shares ? abroad : 1);
    double network = CONTENTION * abroad * own * machine->ranks_per_node * skew / link->bandwidth +
                     trade.rounds * link->latency;
    double core =
        (1 - abroad) * own /
            (prediction->shares ? COPY_RATE * machine->threads : machine->within_node.bandwidth) +
        2 * MESSAGE_OVERHEAD * trade.rounds * trade.peers * link->latency;
    // The cores handle the bytes while the link carries others.
    prediction_add_time(
        prediction,
        (TimeCost){core, network, core + fmax(network, abroad * own * link->core_cost), messages});
    prediction_add_bytes(prediction, trade.bytes, abroad);
}

void predict_work(Prediction *prediction, double seconds)
{
    prediction_add_time(prediction, (TimeCost){.compute = seconds, .total = seconds});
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
    predict_work(prediction, operation_overhead(prediction->machine) +
                                 2 * bytes / prediction->machine->ranks /
                                     prediction->machine->threads / COPY_RATE);
    predict_trade(prediction, (Trade){dim, bytes * (1 - 1.0 / dim.size), rounds, owners,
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
        predict_work(prediction, bytes_of(matrix) / machine->ranks / machine->threads / COPY_RATE);
}

// A swap moves two entries of each column, and a random pivot lies on any process row.
void predict_swapping(Prediction *prediction, const Matrix *matrix, double entries, double rounds,
                      double busy)
{
    GridDim down = matrix->layout.rows.fast;
    const Machine *machine = prediction->machine;
    predict_work(prediction, entries * SECONDS_PER_SWAP / machine->ranks / machine->threads *
                                 fmax(1, down.size / busy));
    predict_trade(prediction,
                  (Trade){down, entries * size_of(matrix->view.type) * (1 - 1.0 / down.size),
                          rounds, fmin(busy, down.size), fmin(busy, down.size - 1)});
}

void predict_swaps(Prediction *prediction, const Matrix *matrix, int64_t swaps)
{
    double moved = (double)min64(2 * swaps, matrix_rows(matrix));
    if (is_timed(prediction))
        predict_swapping(prediction, matrix,
                         fmin(moved, 1.5 * (double)swaps) * (double)matrix_cols(matrix), 1,
                         INFINITY);
}

static int node_of(const Machine *machine, int rank)
{
    return machine->nodes ? machine->nodes->group_of[rank] : rank / machine->ranks_per_node;
}

// Every member of a line needs every other's pieces of an operand. Each group takes those from
// other groups by MPI, once.
void predict_broadcast(Prediction *prediction, const Plan *plan, const LinkLoad *load,
                       Operand operand, double share)
{
    const Machine *machine = prediction->machine;
    if (prediction->omits_bytes)
        return;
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

LinkLoad prediction_load(const Prediction *prediction, const Plan *plan)
{
    const Machine *machine = prediction->machine;
    return traffic_link_load(
        plan, machine, prediction->omits_bytes ? 0 : machine->ranks + machine->ranks_per_node);
}

void predict_multiply(Prediction *prediction, const Plan *plan, const Matrix operands[OPERANDS])
{
    if (prediction)
        prediction->moves_result |= plan->moves[OPERAND_C];
    if (!is_timed(prediction))
        return;
    Plan aligned = plan_aligned(plan);
    LinkLoad load = prediction_load(prediction, &aligned);
    double multiplied = 1;
    for (int operand = 0; operand < OPERANDS; operand++) {
        const Matrix *matrix = &operands[operand];
        Layout layout = grid_layout(&plan->grid, operand),
               mirror = layout_transposed(matrix->layout);
        double stored = share_stored(matrix);
        bool mirrored = operand != OPERAND_C && matrix_is_mirrored(matrix);
        multiplied *= mirrored ? 1 : stored;
        predict_broadcast(prediction, &aligned, &load, operand, 1);
        if (plan->moves[operand])
            add_move(prediction, &layout, &matrix->layout, bytes_of(matrix) * stored);
        if (mirrored)
            add_move(prediction, &layout, &mirror, bytes_of(matrix) * (1 - stored));
        aligned.moves[operand] = false;
    }
    aligned.skipped = 1 - multiplied;
    predict_work(prediction, operation_overhead(prediction->machine));
    prediction_add_time(prediction, cost_time(&aligned, prediction->machine, &load));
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
