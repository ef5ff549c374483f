// The AllGather of SUMMA: one operand's panels, step after step, through a ring of slots.
//
// Owners pack their pieces straight into the ring. Teams see them there, and leaders broadcast
// them between nodes. Every rank of the group makes the same calls for the same steps.
#ifndef COMM_PANEL_STREAM_H
#define COMM_PANEL_STREAM_H

#include <stdatomic.h>

#include "comm/panel_group.h"
#include "comm/panel_shape.h"

enum { MAX_SLOTS = 3 };

// These add up over A and B, and another node outweighs both teams.
typedef enum { DISTANCE_OWN, DISTANCE_TEAM, DISTANCE_OTHER_NODE = 3 } Distance;

typedef struct {
    double begin, end; // of the panel's assembly, or of this rank's wait if that began earlier
    double blocked;    // how much of that this rank spent packing or waiting
} PanelTiming;

typedef struct {
    int64_t offset, bytes, depth;
    MPI_Request request;
    double posted;
    int64_t posted_bytes;
} Piece;

// A ticket numbers a step across all multiplies, so flags in shared memory are never reset.
typedef struct {
    int64_t ticket, step;
    int pieces, posted, outstanding;
    bool packed, complete;
    Piece *piece;
    int *counts, *offsets; // by team, for a gather in one call
    MPI_Request gather;
    PanelTiming timing;
} Slot;

typedef struct {
    _Alignas(CACHE_LINE) atomic_int_fast64_t ticket;
    double begin, end; // of a piece's packing or transfer, on the node's clock
} Flag;

typedef struct PanelStream {
    PanelShape shape;
    PanelGroup group;
    int threads;
    View source;                 // this rank's part, `extent` x its share of k
    struct PanelStream *partner; // kept moving while this one waits
    int64_t started, released;   // tickets handed out, and given back
    Slot slots[MAX_SLOTS];
    Flag *arrived;  // by slot and piece: the last ticket that is there
    Flag *finished; // by team rank: the last ticket that it has done with
    char *ring;
    uint64_t key;
    Buffer bookkeeping, merged;
    int64_t mpi_bytes, shared_bytes; // of values that came from other ranks, since creation
} PanelStream;

// Collective over the world. Destroy the stream whatever the result.
GroupResult panel_stream_create(PanelStream *stream, const World *world, MPI_Comm comm,
                                const PanelShape *shape, bool shared, int threads);
void panel_stream_destroy(PanelStream *stream);

// Steps start and are released in order, with at most shape.slots of them open.
void panel_stream_start(PanelStream *stream, int64_t step);
// Packs pieces whose slot has come free. Main thread only, outside parallel regions.
void panel_stream_pack(PanelStream *stream);
// Lets MPI move. Never blocks.
void panel_stream_progress(PanelStream *stream);
// Waits for all of the oldest open step.
void panel_stream_complete(PanelStream *stream);
// Waits for the columns `range`: one block of any open step, or all of the oldest merged panel.
Factor panel_stream_get(PanelStream *stream, Range range);
// Where column `k` comes from.
Distance panel_stream_distance(const PanelStream *stream, int64_t k);
PanelTiming panel_stream_release(PanelStream *stream);
// Waits for sends that are still under way, after the last step.
void panel_stream_drain(PanelStream *stream);

#endif
