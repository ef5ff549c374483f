// What a rank keeps between calls: memory that only grows, and the latest plan laid out in it. One
// engine can serve several worlds, one call at a time.
#ifndef COMM_SUMMA_ENGINE_H
#define COMM_SUMMA_ENGINE_H

#include "comm/panels/broadcast.h"
#include "comm/plan/plan.h"
#include "comm/ranks/shared.h"

// Bytes on a node, by the cost model: the ranks' private workspace, the rings, and scratch memory.
typedef struct {
    double own, rings, scratch;
} Footprint;

typedef struct {
    Buffer workspace, scratch;
    int64_t touched; // the bytes of the workspace whose pages have been faulted in
    SharedMemory shared;
    int64_t populated[2]; // the bytes with pages at the start and the end of this rank's segment
    bool segments_are_new;
    Footprint held;
    // The remaining fields describe the latest plan.
    uint64_t arranged; // its key, or 0 once its memory has been used for something else
    World *world;
    Plan plan;
    Requests requests;
    Broadcast broadcasts[2];
    Product product;
    LayerSum sum;
    int64_t ring_bytes; // the size of the shared rings of the groups that this rank leads
    bool uses_rings;    // some plan of the call being prepared has its rings in shared memory
    int64_t shared_key; // must be equal on all ranks of a node before they use the rings
} Engine;

// What a rank lacks for a call. Ranks agree on the largest.
typedef enum { NEED_NOTHING, NEED_SEGMENTS, NEED_MPI_TRANSPORT, NEED_MEMORY } Need;

// Gives all memory back, and waits for nobody.
void engine_release(Engine *engine);
// Counts a call's memory. If what earlier calls left would take it past `limit`, that is released,
// and this returns true.
bool engine_admit(Engine *engine, Footprint needed, double limit);
// Waits until no other rank reads the rings of the last multiply. Nearly always, none does.
void engine_await_readers(Engine *engine);

// Grows the workspace to `bytes`, with address space for `spare` more, which costs nothing until a
// later call needs it. Its contents are lost.
bool engine_reserve(Engine *engine, int64_t bytes, int64_t spare, int threads);
// Lays the plan out after the first `kept` bytes of the workspace.
Need engine_arrange(Engine *engine, World *world, const Plan *plan, const ProductSpec *spec,
                    int64_t kept, int64_t spare);
// Readies the arranged plan for one multiply. A barrier over the node must follow.
void engine_reset(Engine *engine);
// Collective, after NEED_SEGMENTS. False when shared memory cannot be had.
bool engine_grow_segments(Engine *engine, World *world, int64_t spare);
// Once all ranks are ready: maps the pages of new rings, so that the multiply meets no page faults.
void engine_map_rings(Engine *engine);
// After NEED_MPI_TRANSPORT: frees the rings' pages, so that a smaller call finds room for its own.
void engine_empty_segment(Engine *engine, const World *world);

#endif
