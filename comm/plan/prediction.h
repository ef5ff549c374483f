// What a call will cost, added up operation by operation. Each function does nothing when the
// prediction is NULL, as it is in a real call. No MPI.
#ifndef COMM_PLAN_PREDICTION_H
#define COMM_PLAN_PREDICTION_H

#include "comm/layout/matrix.h"
#include "comm/plan/cost.h"

typedef struct {
    const Machine *machine; // has the rates to time by; NULL when only the workspace is wanted
    bool omits_bytes;       // counting them all takes a time that grows with the ranks
    bool shares;            // the ranks of a node hand each other data through shared memory
    TimeCost time;
    // Values that reach a rank from another, summed over ranks; and those on the busiest link.
    double network_bytes, shared_bytes, link_bytes;
    int groups[OPERANDS]; // that each operand of the last multiply passes among
    double steps;
    Workspace workspace; // the most of any operation
    int64_t panel;       // of the first multiply or sweep, as are the slots
    int slots;
    bool moves_result; // some of the work is on a copy of the result in another layout
} Prediction;

// `planned_for` is the machine that the plan was made for, and `scratch` a node's bytes of that.
void predict_workspace(Prediction *prediction, const Plan *plan, const Machine *planned_for,
                       double scratch);
void predict_multiply(Prediction *prediction, const Plan *plan, const Matrix operands[OPERANDS]);
void predict_move(Prediction *prediction, const Layout *to, const Matrix *from);
void predict_swaps(Prediction *prediction, const Matrix *matrix, int64_t swaps);
void predict_scaling(Prediction *prediction, const Matrix *matrix);
// The fewest bytes that any classical multiply of these sizes with balanced work must move.
double predict_least_bytes(const Plan *plan);

// The terms that those are made of, which need a prediction that is timed.
void prediction_add_time(Prediction *prediction, TimeCost time);
// `abroad` is the share of the bytes that go to another node.
void prediction_add_bytes(Prediction *prediction, double bytes, double abroad);
void predict_work(Prediction *prediction, double seconds);
// What an operation takes besides its flops and bytes: its flags, and its ranks' waits for each
// other.
double operation_overhead(const Machine *machine);
LinkLoad prediction_load(const Prediction *prediction, const Plan *plan);
// Counts the bytes for that `share` of an aligned plan's operand, but no time.
void predict_broadcast(Prediction *prediction, const Plan *plan, const LinkLoad *load,
                       Operand operand, double share);
// `busy` process rows hold one of the two rows of every swap.
void predict_swapping(Prediction *prediction, const Matrix *matrix, double entries, double rounds,
                      double busy);

// Bytes that the ranks along `dim` exchange, in rounds that no product hides.
typedef struct {
    GridDim dim;
    double bytes, rounds;
    double busy;  // how many of a line's ranks send or receive nearly all of the bytes
    double peers; // that a rank hears from in a round
} Trade;

void predict_trade(Prediction *prediction, Trade trade);

#endif
