#include "comm/plan/sweep_cost.h"

#include <math.h>

// The shares of the micro-kernel's rate that a panel's triangular solve and its factorization
// reach.
static const double SOLVING_SHARE = 0.55, FACTORING_SHARE = 0.3;
// What a step's moves and flags take besides their bytes, and a column's election within a node.
static const double SECONDS_PER_STEP = 3e-5, SECONDS_PER_ELECTION = 1.5e-6;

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
    Operand operand;
    const Distribution *along, *across; // its own rows, and the step's indices
    double rows, own_rows;              // in all, and on the busiest rank
    double makers, holders;             // in a line
} Side;

static Side side_of(const Sample *sample, PanelKind kind, double middle)
{
    const Layout *layout = &sample->target->layout;
    Side side = {(kind == ROW_PANEL) != sample->target->transposed ? OPERAND_B : OPERAND_A,
                 kind == ROW_PANEL ? &layout->cols : &layout->rows,
                 .across = kind == ROW_PANEL ? &layout->rows : &layout->cols};
    double extent = (double)side.along->extent, half = sample->depth / 2 / sample->shape->widening,
           owners = side.along->fast.size;
    const double spans[] = {[SPAN_ALL] = extent,
                            [SPAN_AFTER_STEP] = extent - middle - half,
                            [SPAN_FROM_STEP] = extent - middle + half,
                            [SPAN_THROUGH_STEP] = middle + half};
    side.rows = fmin(extent, fmax(0, spans[sample->shape->spans[kind]]));
    // The busiest rank has on average half a block more than an even share.
    side.own_rows = fmin(side.rows, side.rows / owners +
                                        (double)side.along->cycle.block * (1 - 1 / owners) / 2);
    side.makers = sample->plan->makers[side.operand];
    side.holders =
        fmin(side.across->fast.size, ceil(sample->depth / (double)side.across->cycle.block));
    return side;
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
    if (side->operand == sample->shape->mirrored) {
        // Across a square grid's diagonal, most of a panel stays on its node.
        bool is_square = line.size == side->along->fast.size;
        abroad = is_square ? fmax(0, 1 - together / side->makers)
                           : 1 - (double)machine->ranks_per_node / machine->ranks;
        moved = column * side->rows *
                (1 - 1.0 / (is_square ? side->makers * ranks_together(machine, side->along->fast)
                                      : machine->ranks));
    }
    double nodes = side->operand == sample->shape->mirrored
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
           ceil(column->along->fast.size / ranks_together(machine, column->along->fast));
}

// The makers get the diagonal block, factor it or not, and solve with it or elect their pivots.
static void add_making(const Sample *sample, const Side sides[PANEL_KINDS])
{
    const Machine *machine = sample->machine;
    const Side *column = &sides[COLUMN_PANEL], *solved = &sides[sample->shape->pivots];
    const Link *link = &machine->between_nodes;
    double depth = sample->depth, square = depth * depth * sample->size,
           nodes = maker_nodes(sample, column);
    double makers = column->makers * column->along->fast.size, levels = ceil(log2(nodes));
    double terms =
        solved->own_rows / solved->makers * depth * depth / 2 / SOLVING_SHARE / machine->threads;
    double network = levels * (link->latency + square / link->bandwidth), messages = levels;
    double seconds =
        SECONDS_PER_STEP + (2 + (nodes > 1)) * square / 2 / COPY_RATE / sqrt(machine->threads);
    if (sample->shape->spans[COLUMN_PANEL] == SPAN_AFTER_STEP)
        terms += depth * depth *
                 (sample->shape->pivots ? depth / 3 + column->own_rows / column->makers / 2
                                        : depth / 6) /
                 FACTORING_SHARE / sqrt(machine->threads);
    double bytes = square * (nodes > 1 || sample->plan->header_bytes ? 1 : 0.5) * (makers - 1);
    prediction_add_bytes(sample->prediction, sample->repeats * bytes,
                         (nodes - 1) / fmax(1, makers - 1));
    if (sample->shape->pivots) {
        double radix = 4 * makers / nodes, rounds = ceil(log(nodes) / log(radix) - 1e-9);
        double trades = rounds * (fmin(radix, nodes) - 1), row = depth * sample->size;
        messages += depth * ceil(trades * nodes / makers);
        network += depth * (rounds * link->latency + trades * row / link->bandwidth);
        seconds += depth * ((1 + rounds) * SECONDS_PER_ELECTION * (makers > nodes) +
                            2 * MESSAGE_OVERHEAD * link->latency * ceil(trades * nodes / makers));
        prediction_add_bytes(sample->prediction, sample->repeats * depth * trades * nodes * row, 1);
    }
    seconds += terms * sample->seconds_per_term;
    prediction_add_time(sample->prediction,
                        (TimeCost){sample->repeats * seconds, sample->repeats * network,
                                   sample->repeats * (seconds + network),
                                   sample->repeats * messages});
}

// The broadcasts of one step go on during the update of the step before.
static void add_update(const Sample *sample, const Side sides[PANEL_KINDS])
{
    const Machine *machine = sample->machine;
    const Link *link = &machine->between_nodes;
    double own_rows = sides[COLUMN_PANEL].own_rows, own_cols = sides[ROW_PANEL].own_rows;
    bool is_triangle = sample->target->triangle.side != WHOLE &&
                       sample->shape->spans[COLUMN_PANEL] == sample->shape->spans[ROW_PANEL];
    double column = sample->depth * sample->size, network = 0, messages = 0;
    double work =
        ((is_triangle ? 0.5 : 1) * own_rows * own_cols *
             ((sample->depth + CALL_DEPTH) * sample->seconds_per_term + sample->size / READ_RATE) +
         (own_rows + own_cols) * column / PACK_RATE) /
        machine->threads;
    for (const Side *side = sides; side < sides + PANEL_KINDS; side++) {
        const Flow *flow = &sample->load.flows[side->operand];
        Route route = sample->plan->routes[side->operand];
        int groups = cost_groups(sample->plan, &sample->load, side->operand);
        double piece = side->rows / side->along->fast.size * column,
               roots = ceil(side->makers * groups / side->across->fast.size);
        if (flow->fetched == 0)
            continue;
        double bytes = piece * flow->lines *
                       (side->operand == sample->shape->mirrored || roots >= groups
                            ? 1 - 1.0 / groups
                            : fmax(1, fmin(route.fanout, groups - 1) / roots));
        network +=
            CONTENTION * bytes / link->bandwidth + tree_depth(groups, route.fanout) * link->latency;
        work += piece * link->core_cost;
        messages += ceil(piece / roots / (double)route.chunk) * roots;
    }
    // LU's row panel cannot look ahead.
    double total =
        sample->shape->pivots ? fmax(work, network / 2) + network / 2 : fmax(work, network);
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
                     prediction_load(&aligned, machine),
                     (double)plan->grid.k / steps,
                     (double)ELEMENTS[plan->type].size,
                     element_flops(plan->type, 1, 1, 1) / machine->flop_rate,
                     steps / samples};
    Side sides[PANEL_KINDS] = {0};
    for (int index = 0; index < samples; index++) {
        for (PanelKind kind = COLUMN_PANEL; kind < PANEL_KINDS; kind++) {
            sides[kind] = side_of(&sample, kind, (index + 0.5) / samples * (double)shape->extent);
            sent[kind] += sides[kind].rows / (double)sides[kind].along->extent / samples;
            add_fetching(&sample, &sides[kind]);
        }
        add_making(&sample, sides);
        add_update(&sample, sides);
        if (shape->pivots)
            predict_swapping(prediction, target,
                             sample.repeats * 2 * sample.depth * sides[ROW_PANEL].rows,
                             sample.repeats, 2 * sides[ROW_PANEL].holders);
    }
    for (PanelKind kind = COLUMN_PANEL; kind < PANEL_KINDS; kind++)
        predict_broadcast(prediction, &aligned, &sample.load, sides[kind].operand, sent[kind]);
    double together = ranks_together(machine, plan->grid.cols), cols = plan->grid.cols.size;
    prediction_add_bytes(prediction,
                         steps * (double)plan->header_bytes * plan->grid.rows.size * (cols - 1),
                         (ceil(cols / together) - 1) / fmax(1, cols - 1));
}
