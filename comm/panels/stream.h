// The AllGather of SUMMA: one operand's panels, step after step.
//
// Owners pack their pieces straight into the ring, where their team sees them, and the team's
// leader relays them between nodes. Every rank of the line makes the same calls for the same steps.
#ifndef COMM_PANELS_STREAM_H
#define COMM_PANELS_STREAM_H

#include "comm/panels/relay.h"

// These add up over A and B, and another node outweighs both teams.
typedef enum { DISTANCE_OWN, DISTANCE_TEAM, DISTANCE_OTHER_NODE = 3 } Distance;

typedef struct PanelStream {
    Ring ring;
    Relay relay;
    bool travels, relays;
    int place, threads;
    Mail *mail;
    struct PanelStream *partner; // kept moving while this one waits
    char *merged;
    uint64_t key; // names the line and the multiply to the profiler
    View source;  // this rank's part, `extent` x its share of k
    // Counts of steps: given a slot; no longer read by this rank; nor by MPI.
    int64_t started, released, finished;
    int64_t mpi_bytes, shared_bytes; // of values that came from other ranks
} PanelStream;

// Lays out what is the rank's own. Returns the most messages that it can have in flight.
int64_t stream_arrange(PanelStream *stream, const PanelShape *shape, const Teams *teams,
                       Route route, Mail *mail, Operand operand, Arena *arena);
// Lays out what is the team's. Its leader clears the flags, so a barrier must follow.
void stream_arrange_ring(PanelStream *stream, Arena *arena);
// Serial numbers tell a line's multiplies apart.
void stream_begin(PanelStream *stream, View source, PanelStream *partner, int threads,
                  uint64_t serial);

// Gives slots to the steps below `end`, of which at most shape.slots may be unreleased.
void stream_start(PanelStream *stream, int64_t end);
// Packs pieces whose slot has come free. Main thread only, outside parallel regions.
void stream_pack(PanelStream *stream);
// Acts on what the mail and the team have done. Never blocks.
void stream_progress(PanelStream *stream);
// Waits for all of a step.
void stream_complete(PanelStream *stream, int64_t step);
// Waits for the columns `range`: one block of a step, or all of a merged one.
Factor stream_get(PanelStream *stream, Range range);
// Where column `k` comes from.
Distance stream_distance(const PanelStream *stream, int64_t k);
// Of the oldest step.
PanelTiming stream_release(PanelStream *stream);
// Waits until nobody needs this rank's memory any more.
void stream_drain(PanelStream *stream);

#endif
