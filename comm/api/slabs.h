// A call and its plan. A call whose copies do not fit in memory is cut into slabs, which are
// multiplied one after another. All of it is local, and the same on every rank.
#ifndef COMM_API_SLABS_H
#define COMM_API_SLABS_H

#include "comm/api/context.h"

enum { ALONG_M, ALONG_N, ALONG_K, DIRECTIONS };

typedef struct {
    const Call *call;
    int64_t parts[DIRECTIONS];
    double memory;                // that is left for their workspace, on a node
    double own_bytes, ring_bytes; // the most of that which any of them takes
    double copy_bytes;            // of C, for the check
} Slabs;

// For a call that has nothing to multiply.
Slabs slabs_none(const gridmul_context *context, const Call *call);
// Fails the status when no grid is allowed, or nothing fits.
bool slabs_choose(gridmul_context *context, const Call *call, Slabs *slabs);
int64_t slabs_count(const Slabs *slabs);
Call slabs_call(const Slabs *slabs, int64_t index, int rank);
// The context remembers it for a while.
const Placing *slabs_placing(gridmul_context *context, const Slabs *slabs, const Call *slab);

#endif
