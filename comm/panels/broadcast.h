// The broadcasts of SUMMA: one operand's panels, step after step, along a process row or column.
//
// Owners pack their pieces straight into the ring, where their group sees them, and the group's
// leader relays them between nodes. Every rank of the line makes the same calls for the same steps.
#ifndef COMM_PANELS_BROADCAST_H
#define COMM_PANELS_BROADCAST_H

#include "comm/panels/relay.h"
#include "comm/ranks/world.h"

// How far a piece has to come. A run of k is ranked by the sum of A's and B's distances, so the
// last value is 3: one piece from another node then counts for more than two from this node.
typedef enum { DISTANCE_OWN, DISTANCE_NODE, DISTANCE_OTHER_NODE = 3 } Distance;

typedef struct Broadcast {
    Ring ring;
    Relay relay;
    bool travels, relays;
    int place, threads;
    const World *world;
    Requests *requests;
    struct Broadcast *partner; // the other operand's, kept moving while this one waits
    char *merged;
    uint64_t key; // names the line and the multiply to the profiler
    View source;  // this rank's part, `extent` x its share of k
    // The rows and the first maker of the latest published panel, of which `source` is a share.
    int64_t published_extent;
    int first_maker;
    const char *header; // what this rank would put before a published panel
    // Counts of steps. A step is started when it gets a slot, released when this rank's products no
    // longer read it, and finished when this rank's MPI sends no longer read it either.
    int64_t started, released, finished;
    int64_t mpi_bytes, shared_bytes; // received through MPI, and through shared memory
} Broadcast;

// Lays out the rank's private memory. Returns the most messages that it can have in flight.
int64_t broadcast_arrange(Broadcast *broadcast, const PanelShape *shape, const Groups *groups,
                          Route route, Requests *requests, Operand operand, Arena *arena);
// Lays out the ring, which the group shares.
void broadcast_arrange_ring(Broadcast *broadcast, Arena *arena);
// Call before each multiply. The leader clears the flags, so a barrier over the node must follow.
void broadcast_reset(Broadcast *broadcast);
void broadcast_begin(Broadcast *broadcast, const World *world, View source, Broadcast *partner,
                     int threads);

// Gives slots to the steps below `end`, of which at most shape.slots may be unreleased.
void broadcast_start(Broadcast *broadcast, int64_t end);
// Starts the next step of a published panel of `extent` rows. `share` is this rank's share of them,
// and must last until the step is complete.
void broadcast_publish(Broadcast *broadcast, View share, int64_t extent, int first_maker);
// Packs pieces whose slot has come free. Main thread only, outside parallel regions.
void broadcast_pack(Broadcast *broadcast);
// Acts on completed messages and on what the group has done. Never blocks.
void broadcast_progress(Broadcast *broadcast);
// Waits for all of a step.
void broadcast_complete(Broadcast *broadcast, int64_t step);
// Waits for the columns `range`: one block of a step, or all of a merged one.
Panel broadcast_get(Broadcast *broadcast, Range range);
// These wait for the whole of a published panel, and for its header.
Panel broadcast_get_published(Broadcast *broadcast, int64_t step);
char *broadcast_get_header(Broadcast *broadcast, int64_t step);
// Where column `k` comes from.
Distance broadcast_distance(const Broadcast *broadcast, int64_t k);
// Declares that this rank no longer reads its oldest step, and returns that step's timing.
PanelTiming broadcast_release(Broadcast *broadcast);
// Waits until this rank's sends are complete. Others of its group may still be reading the ring.
void broadcast_end(Broadcast *broadcast);
// Makes the leader wait until its group has stopped reading the ring, so the memory can be reused.
void broadcast_await_readers(Broadcast *broadcast);

#endif
