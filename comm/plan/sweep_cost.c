#include "comm/plan/sweep_cost.h"

#include <math.h>

// The shares of the micro-kernel's rate that a panel's triangular solve and its factorization
// reach.
static const double SOLVING_SHARE = 0.55, FACTORING_SHARE = 0.3;
// What an all-reduce for one column takes within a node.
static const double SECONDS_PER_ELECTION = 1.5e-6;

static double step_overhead(const Machine *machine)
{
    return 2 * operation_overhead(machine);
}

typedef struct {
    Prediction *prediction;
    const Machine *machine;
    const Plan *plan;
    const Matrix *target;
    const SweepShape *shape;
    LinkLoad load;
    double depth, size, seconds_per_term;
    double repeats; // the steps that the one being timed stands for
} Sample;

// One of a step's two panels.
typedef struct {
    SweptPanel panel;
    const Distribution *along, *across; // its own rows, and the step's indices
    double rows, own_rows;              // in all, and on the busiest rank
    double makers, holders;             // in a line
} Side;

static Side side_of(const Sample *sample, PanelKind kind, Range step)
{
    const Layout *layout = &sample->target->layout;
    Side side = {sample->shape->panels[kind], kind == ROW_PANEL ? &layout->cols : &layout->rows,
                 .across = kind == ROW_PANEL ? &layout->rows : &layout->cols};
    double owners = side.along->fast.size;
    side.rows =
        (double)max64(0, range_length(span_range(side.panel.span, sample->shape->backward, step,
                                                 side.along->extent, side.panel.bandwidth)));
    // The busiest rank has on average half a block more than an even share.
    side.own_rows = fmin(side.rows, side.rows / owners +
                                        (double)side.along->cycle.block * (1 - 1 / owners) / 2);
    side.makers = sample->plan->makers[side.panel.operand];
    side.holders =
        fmin(side.across->fast.size, ceil(sample->depth / (double)side.across->cycle.block));
    return side;
}

// Every rank multiplies its part of the target, and its line adds the results up.
static void add_summing(const Sample *sample, const Side *side, const Side *other)
{
    const Machine *machine = sample->machine;
    GridDim line = side->across->fast;
    double width = sample->depth / sample->shape->widening,
           entries = side->own_rows * other->own_rows;
    double bytes = sample->repeats * side->rows * width * sample->size * (line.size - 1);
    // The tridiagonal reduction reads its triangle once for every column, and so has a round for
    // each.
    double rounds = sample->shape->panels[COLUMN_PANEL].work == SUMMED ? width : 1;
    double seconds = entries * fmax((width + CALL_DEPTH) * sample->seconds_per_term,
                                    rounds / 2 * sample->size / read_rate(machine));
    // In such a round each rank waits for the slowest of the others.
    double overheads = rounds > 1 ? rounds / 8 * fmax(1, sqrt(machine->ranks / 16.0)) : 3;
    predict_work(sample->prediction, sample->repeats * (seconds / machine->threads +
                                                        overheads * step_overhead(machine)));
    predict_trade(sample->prediction,
                  (Trade){line, bytes, sample->repeats * rounds, line.size, line.size - 1});
}

// The holders hand the panel to its makers, who pack it.
static void add_fetching(const Sample *sample, const Side *side)
{
    Prediction *prediction = sample->prediction;
    const Machine *machine = sample->machine;
    GridDim line = side->across->fast;
    double column = sample->repeats * sample->depth * sample->size,
           together = ranks_together(machine, line);
    double involved = fmax(side->makers, side->holders),
           moved = column * side->rows * (1 - 1 / involved);
    double abroad = involved > together ? 1 - (together - 1) / (involved - 1) : 0;
    if (side->panel.is_mirrored) {
        // Across a square grid's diagonal, most of a panel stays on its node.
        bool is_square = line.size == side->along->fast.size;
        abroad = is_square ? fmax(0, 1 - together / side->makers)
                           : 1 - (double)machine->ranks_per_node / machine->ranks;
        moved = column * side->rows *
                (1 - 1.0 / (is_square ? side->makers * ranks_together(machine, side->along->fast)
                                      : machine->ranks));
    }
    double nodes = side->panel.is_mirrored
                       ? (double)machine->ranks / machine->ranks_per_node
                       : ceil(fmin(side->makers, side->holders) / together) *
                             side->along->fast.size / ranks_together(machine, side->along->fast);
    double network = CONTENTION * abroad * moved / nodes / machine->between_nodes.bandwidth;
    double copying = column * side->own_rows * ((involved > 1) / side->holders + 2 / side->makers) /
                     COPY_RATE / machine->threads;
    prediction_add_time(prediction, (TimeCost){copying, network, copying + network,
                                               sample->repeats * abroad * side->holders});
    prediction_add_bytes(prediction, moved, abroad);
}

static double maker_nodes(const Sample *sample, const Side *column)
{
    const Machine *machine = sample->machine;
    return ceil(column->makers / ranks_together(machine, column->across->fast)) *
           ceil((double)column->along->fast.size / ranks_together(machine, column->along->fast));
}

// A step has `count` all-reduces among the makers, each of this many bytes.
static void add_elections(const Sample *sample, double makers, double nodes, double count,
                          double bytes)
{
    const Link *link = nodes > 1 ? &sample->machine->between_nodes : &sample->machine->within_node;
    // Without shared memory, each maker takes part as a whole node otherwise would.
    nodes = sample->prediction->shares ? nodes : makers;
    double radix = 4 * makers / nodes, rounds = ceil(log(nodes) / log(radix) - 1e-9);
    count *= sample->repeats;
    double trades = rounds * (fmin(radix, nodes) - 1), messages = ceil(trades * nodes / makers);
    double network = rounds * link->latency + trades * bytes / link->bandwidth;
    double core = (1 + rounds) * SECONDS_PER_ELECTION * log2(makers / nodes) / 2 +
                  2 * MESSAGE_OVERHEAD * link->latency * messages;
    prediction_add_time(sample->prediction, (TimeCost){count * core, count * network,
                                                       count * (core + network), count * messages});
    prediction_add_bytes(sample->prediction, count * trades * nodes * bytes, 1);
}

static void add_diagonal_block(const Sample *sample, double makers, double nodes)
{
    const Link *link = &sample->machine->between_nodes;
    double square = sample->depth * sample->depth * sample->size,
           levels = sample->repeats * ceil(log2(nodes));
    bool goes_directly =
        sample->machine->ranks <= 4 && nodes == 1 && makers == sample->machine->ranks;
    double network = levels * (link->latency + square / link->bandwidth);
    double core = sample->repeats * (goes_directly ? 1 : 2) * square / COPY_RATE /
                  sqrt(sample->machine->threads);
    bool is_triangle = sample->shape->panels[COLUMN_PANEL].work != PIVOTED;
    double gathered = !goes_directly * (1 - 1.0 / sample->machine->ranks) * (is_triangle ? 0.5 : 1);
    prediction_add_time(sample->prediction, (TimeCost){core, network, core + network, levels});
    prediction_add_bytes(sample->prediction,
                         sample->repeats * square * (goes_directly && is_triangle ? 0.5 : 1) *
                             (makers - 1),
                         (nodes - 1) / fmax(1, makers - 1));
    prediction_add_bytes(sample->prediction, sample->repeats * square * gathered, 1 - 1 / nodes);
}

static void add_making(const Sample *sample, const Side *side, bool is_column_panel)
{
    PanelWork work = side->panel.work;
    double depth = sample->depth / sample->shape->widening, threads = sample->machine->threads,
           nodes = maker_nodes(sample, side);
    double makers =
        side->makers * fmin(side->along->fast.size,
                            ceil((double)side->along->extent / (double)side->along->cycle.block));
    double of_share = side->own_rows / side->makers * depth * depth / 2,
           of_block = depth * depth * depth / 6;
    const double terms[] = {[SOLVED] = of_share / SOLVING_SHARE / threads,
                            [FACTORED] = of_share / SOLVING_SHARE / threads +
                                         of_block / FACTORING_SHARE / sqrt(threads),
                            [PIVOTED] = (of_share + 2 * of_block) / FACTORING_SHARE / sqrt(threads),
                            [REFLECTED] = 3 * of_share / FACTORING_SHARE / sqrt(threads),
                            [SUMMED] = of_share / SOLVING_SHARE / threads};
    predict_work(sample->prediction, sample->repeats * (terms[work] * sample->seconds_per_term +
                                                        step_overhead(sample->machine) / 2));
    if (is_column_panel && work >= SOLVED && work <= PIVOTED)
        add_diagonal_block(sample, makers, fmin(nodes, makers));
    if (work == PIVOTED)
        add_elections(sample, makers, fmin(nodes, makers), depth, depth * sample->size);
    // QR sums twice for every 16 columns. Each sum is long, and counts as several short ones.
    if (work == REFLECTED)
        add_elections(sample, makers, fmin(nodes, makers), depth / 2, 128 * sample->size);
}

// The broadcasts of one step go on during the update of the step before.
static void add_update(const Sample *sample, const Side sides[PANEL_KINDS])
{
    const Machine *machine = sample->machine;
    const Link *link = &machine->between_nodes;
    double own_rows = sides[COLUMN_PANEL].own_rows, own_cols = sides[ROW_PANEL].own_rows;
    bool is_triangle = sample->target->triangle.side != WHOLE &&
                       sides[COLUMN_PANEL].panel.span == sides[ROW_PANEL].panel.span;
    double column = sample->depth * sample->size, network = 0, messages = 0;
    double work =
        ((is_triangle ? 0.5 : 1) * own_rows * own_cols *
             ((sample->depth + CALL_DEPTH) * sample->seconds_per_term + sample->size / READ_RATE) +
         (own_rows + own_cols) * column / PACK_RATE) /
        machine->threads;
    for (const Side *side = sides; side < sides + PANEL_KINDS; side++) {
        const Flow *flow = &sample->load.flows[side->panel.operand];
        Route route = sample->plan->routes[side->panel.operand];
        int groups = cost_groups(sample->plan, &sample->load, side->panel.operand);
        double piece = side->rows / side->along->fast.size * column,
               roots = ceil(side->makers * groups / side->across->fast.size);
        if (groups > 1 && piece > 0)
            messages += ceil(piece / roots / (double)route.chunk) * roots;
        if (flow->fetched == 0)
            continue;
        double bytes = piece * flow->lines *
                       (side->panel.is_mirrored || roots >= groups
                            ? 1 - 1.0 / groups
                            : fmax(1, fmin(route.fanout, groups - 1) / roots));
        network +=
            CONTENTION * bytes / link->bandwidth + tree_depth(groups, route.fanout) * link->latency;
        work += piece * link->core_cost;
    }
    // The row panels of LU and QR cannot look ahead.
    double total =
        sides[COLUMN_PANEL].panel.work == PIVOTED || sides[ROW_PANEL].panel.work == SUMMED
            ? fmax(work, network / 2) + network / 2
            : fmax(work, network);
    prediction_add_time(sample->prediction,
                        (TimeCost){sample->repeats * work, sample->repeats * network,
                                   sample->repeats * total, sample->repeats * messages});
}

void predict_sweep(Prediction *prediction, const Plan *plan, const Matrix *target,
                   const SweepShape *shape)
{
    enum { MOST_SAMPLES = 32 };
    if (!prediction || !prediction->machine)
        return;
    const Machine *machine = prediction->machine;
    Plan aligned = plan_aligned(plan);
    double steps = (double)ceil_div(plan->grid.k, plan->panel), samples = fmin(steps, MOST_SAMPLES),
           sent[PANEL_KINDS] = {0};
    Sample sample = {prediction,
                     machine,
                     &aligned,
                     target,
                     shape,
                     prediction_load(prediction, &aligned),
                     (double)plan->grid.k / steps,
                     (double)ELEMENTS[plan->type].size,
                     element_flops(plan->type, 1, 1, 1) / machine->flop_rate,
                     steps / samples};
    Side sides[PANEL_KINDS] = {0};
    for (int index = 0; index < samples; index++) {
        int64_t width = (int64_t)sample.depth / shape->widening,
                first = (int64_t)((index + 0.5) / samples * (double)shape->extent) - width / 2;
        for (PanelKind kind = COLUMN_PANEL; kind < PANEL_KINDS; kind++) {
            sides[kind] = side_of(&sample, kind, (Range){first, first + width});
            sent[kind] += sides[kind].rows / (double)max64(1, sides[kind].along->extent) / samples;
        }
        for (PanelKind kind = COLUMN_PANEL; kind < PANEL_KINDS; kind++) {
            if (sides[kind].panel.work == SUMMED)
                add_summing(&sample, &sides[kind], &sides[!kind]);
            else
                add_fetching(&sample, &sides[kind]);
            add_making(&sample, &sides[kind], kind == COLUMN_PANEL);
        }
        add_update(&sample, sides);
        if (shape->panels[COLUMN_PANEL].work == PIVOTED)
            predict_swapping(prediction, target,
                             sample.repeats * 2 * sample.depth * sides[ROW_PANEL].rows,
                             sample.repeats, 2 * sides[ROW_PANEL].holders);
    }
    for (PanelKind kind = COLUMN_PANEL; kind < PANEL_KINDS; kind++)
        predict_broadcast(prediction, &aligned, &sample.load, sides[kind].panel.operand,
                          sent[kind]);
    double together = ranks_together(machine, plan->grid.cols), cols = plan->grid.cols.size;
    prediction_add_bytes(prediction,
                         steps * (double)plan->header_bytes * plan->grid.rows.size * (cols - 1),
                         (ceil(cols / together) - 1) / fmax(1, cols - 1));
}
