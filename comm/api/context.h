// What a gridmul_context holds.
#ifndef COMM_API_CONTEXT_H
#define COMM_API_CONTEXT_H

#include "comm/api/gridmul.h"
#include "comm/summa/staging.h"
#include "instrument/base/status.h"

// Every rank must have the same. It has no padding, so that its bytes can be compared.
typedef struct {
    Settings settings;
    int64_t verify, memory, rank_memory, slabs;
    double flop_rate;
    gridmul_link within_node, between_nodes;
} Options;

enum { REMEMBERED_PLANS = 32 };

struct gridmul_context {
    World world;
    Side grid[3];
    Options options;
    int64_t threads; // this rank's setting
    int default_threads, most_threads;
    double default_memory;
    bool lacks_shared_memory;
    // By type: the site that all ranks plan for, and this rank's own kernel.
    Site sites[ELEMENT_TYPES];
    Microkernel kernels[ELEMENT_TYPES];
    Blocking blockings[ELEMENT_TYPES];
    Engine engine;
    double own_bytes, ring_bytes, copy_bytes; // that it has grown to on a node, by the plans
    Buffer initial_c;                         // for run.verify
    struct {
        uint64_t key;
        Placing placing;
    } plans[REMEMBERED_PLANS];
    struct {
        void (*flops_done)(void *data, double flops);
        void (*step_done)(void *data, const gridmul_step *step);
        void *data;
    } observer;
    // Of the latest calls.
    Status status;
    gridmul_timings timings;
    gridmul_verification verification;
    uint64_t checks;
    struct {
        int64_t k, sum_depth;
        int strassen;
    } rounding;
};

int context_threads(const gridmul_context *context);
// The limit for a node.
double context_memory(const gridmul_context *context);
Site context_site(const gridmul_context *context, ElementType type);

// What a rank brings to the one collective that every call starts with.
typedef struct {
    uint64_t arguments; // a key of those that must be the same everywhere
    Readiness readiness;
} Vote;

// Collective. False when any rank's status has a failure or the arguments differ, and then all hold
// the same status. Otherwise the vote gets the gravest readiness. Also settles `most_threads`.
bool context_agree(gridmul_context *context, Vote *vote);
// Fails the status for want of workspace, unless `reserved`.
bool context_require_memory(gridmul_context *context, bool reserved);
// Workspace for a call that is no multiply.
void context_reserve(gridmul_context *context, int64_t bytes);
uint64_t key_of_bytes(uint64_t key, const void *bytes, size_t count);

#endif
