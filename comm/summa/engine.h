// What multiplies on one communicator keep between calls: memory that only grows, laid out afresh
// for each plan.
#ifndef COMM_SUMMA_ENGINE_H
#define COMM_SUMMA_ENGINE_H

#include "comm/panels/stream.h"
#include "comm/ranks/window.h"
#include "comm/summa/plan.h"

typedef struct {
    const World *world;
    Buffer tables, workspace;
    int64_t touched; // bytes of the workspace
    Window window;
    int64_t populated[2]; // bytes at each end of this rank's segment
    bool window_is_new, slow_links;
    uint64_t multiplies;
    // Of the latest plan.
    Plan plan;
    Teams teams[OPERANDS];
    Mail mail;
    PanelStream streams[2];
    Product product;
    LayerSum sum;
    int64_t ring_bytes; // of the teams that this rank leads
} Engine;

// In rising order of gravity, so that ranks can agree on the largest.
typedef enum {
    ENGINE_READY,
    ENGINE_NEEDS_WINDOW,
    ENGINE_NO_SHARED_MEMORY,
    ENGINE_OVERGROWN,
    ENGINE_NO_MEMORY
} Readiness;

// Collective. False when any rank has no memory; close it either way.
bool engine_open(Engine *engine, const World *world);
// Collective. Gives back the workspace and the window.
void engine_release(Engine *engine);
// Collective.
void engine_close(Engine *engine);

// Local. Grows the workspace to `bytes`, with address space for `spare` more, which costs nothing
// until a later call needs it. Its contents are lost.
bool engine_reserve(Engine *engine, int64_t bytes, int64_t spare, int threads);
// Local. Lays the plan out after the first `kept` bytes of the workspace. All ranks must be known
// to be ready before any of them multiplies, and each arrangement serves one multiply.
Readiness engine_arrange(Engine *engine, const Plan *plan, const ProductSpec *spec, int64_t kept,
                         int64_t spare);
// Collective, after any rank needed it. False when shared memory is too small.
bool engine_grow_window(Engine *engine, int64_t spare);

#endif
