// The sum of the layers' partial products, as a reduce-scatter that flows while they are computed.
//
// The product is finished band by band. In each round a chunk of a band goes to every layer, up a
// tree that collects each node's terms before it leaves the node. A rank sends at most the bytes of
// its partial product. Terms are added in an order that depends on the plan alone.
#ifndef COMM_PANELS_LAYER_SUM_H
#define COMM_PANELS_LAYER_SUM_H

#include "comm/panels/shape.h"
#include "comm/ranks/groups.h"
#include "comm/ranks/requests.h"

// Bands cross the dimension that is scattered over the layers, so that each band has work for every
// link.
typedef struct {
    ElementType type;
    Part portion;       // the entries of the partial product whose sum this rank keeps
    bool scatters_rows; // the layers divide the rows, so a band is a range of columns
    int64_t band;
    Route route;
} SumShape;

// The sum of one layer's chunk, as it passes through this rank on its way to that layer.
typedef struct {
    int receiving;
    bool passed_on;
} ChunkSum;

typedef struct {
    ChunkSum *sums; // by layer
    int left, sending;
    char *buffers;
} Round;

typedef struct {
    SumShape shape;
    const Groups *groups;
    Requests *requests;
    View partial, c;
    double beta;
    int place;
    int64_t chunk_length, chunk_width, chunk_bytes;
    int64_t *first_buffer; // by layer
    Round *in_flight;
    int64_t most_in_flight;
    // A band takes `band_rounds` rounds and the sum takes `rounds`. Of those, `ready` have their
    // terms computed, `opened` have their receives posted, and `closed` are done.
    int64_t band_rounds, rounds, ready, opened, closed;
    int64_t sent_bytes;
} LayerSum;

// These predict, without MPI, a rank's memory when nodes are alike and the messages that it sends.
int64_t layer_sum_bytes(const SumShape *shape);
int64_t layer_sum_messages(const SumShape *shape);

// Returns the most messages that it can have in flight.
int64_t layer_sum_arrange(LayerSum *sum, const SumShape *shape, const Groups *groups,
                          Requests *requests, Arena *arena);
// Starts c = beta * c + the sum of the partials.
void layer_sum_begin(LayerSum *sum, Scalar beta, View c, int threads);
// The next band of the partial product is complete.
void layer_sum_offer(LayerSum *sum);
// Acts on the messages that have completed, and never blocks. True when the sum is finished.
bool layer_sum_progress(LayerSum *sum);

#endif
