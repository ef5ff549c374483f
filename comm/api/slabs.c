#include "comm/api/slabs.h"

#include <math.h>

#include "comm/api/arguments.h"
#include "comm/api/check.h"
#include "kernels/matrix/integers.h"

enum { SHORTEST_SLAB = 32, MOST_SLABS = 1 << 16 };

static int64_t extent_along(const Call *call, int direction)
{
    const Distribution *c = &call->of[OPERAND_C].where;
    return (int64_t[]){c->rows.extent, c->cols.extent,
                       call->of[OPERAND_A].where.cols.extent}[direction];
}

int64_t slabs_count(const Slabs *slabs)
{
    return slabs->parts[ALONG_M] * slabs->parts[ALONG_N] * slabs->parts[ALONG_K];
}

Call slabs_call(const Slabs *slabs, int64_t index, int rank)
{
    Call call = *slabs->call;
    Range ranges[DIRECTIONS];
    if (slabs_count(slabs) == 1)
        return call;
    for (int direction = ALONG_K; direction >= 0; index /= slabs->parts[direction--]) {
        int64_t extent = extent_along(&call, direction), parts = slabs->parts[direction];
        ranges[direction] = (Range){split_start(extent, parts, index % parts),
                                    split_start(extent, parts, index % parts + 1)};
    }
    call.beta = ranges[ALONG_K].first == 0 ? call.beta : 1;
    call.of[OPERAND_A] =
        distributed_block(call.of[OPERAND_A], rank, ranges[ALONG_M], ranges[ALONG_K]);
    call.of[OPERAND_B] =
        distributed_block(call.of[OPERAND_B], rank, ranges[ALONG_K], ranges[ALONG_N]);
    call.of[OPERAND_C] =
        distributed_block(call.of[OPERAND_C], rank, ranges[ALONG_M], ranges[ALONG_N]);
    return call;
}

const Placing *slabs_placing(gridmul_context *context, const Slabs *slabs, const Call *slab)
{
    uint64_t key = key_mix(key_mix(arguments_plan_key(context, slab), (uint64_t)slabs->memory),
                           2U * (uint64_t)context->most_threads + context->lacks_shared_memory);
    Placing *placing = &context->plans[key % REMEMBERED_PLANS].placing;
    if (context->plans[key % REMEMBERED_PLANS].key == key)
        return placing;
    Settings settings = context->options.settings;
    Site site = context_site(context, slab->type);
    settings.transport = context->lacks_shared_memory ? TRANSPORT_MPI : settings.transport;
    *placing = placing_choose(slab, context->grid, &settings, &site, slabs->memory);
    context->plans[key % REMEMBERED_PLANS].key = key;
    return placing;
}

// What the check keeps of C, on a node.
static double copy_bytes(const gridmul_context *context, const Call *call)
{
    Distribution c = call->of[OPERAND_C].where;
    c.rows.cycle.shift = c.cols.cycle.shift = 0;
    Part part = distribution_part(c, 0);
    double copy = (call->beta != 0) * (double)axis_count(part.rows) *
                  (double)axis_count(part.cols) * (double)ELEMENTS[call->type].size;
    return context->world.largest_node * copy;
}

// Halves the longest side. False when they are all short, or the matrices cannot be cut.
static bool cut_further(Slabs *slabs)
{
    int longest = ALONG_M;
    for (const Distributed *matrix = slabs->call->of; matrix < slabs->call->of + OPERANDS; matrix++)
        if (matrix->where.rows.ranges.size > 1 || matrix->where.cols.ranges.size > 1)
            return false;
    for (int direction = ALONG_N; direction < DIRECTIONS; direction++)
        if (extent_along(slabs->call, direction) / slabs->parts[direction] >=
            extent_along(slabs->call, longest) / slabs->parts[longest])
            longest = direction;
    slabs->parts[longest] *= 2;
    return extent_along(slabs->call, longest) / slabs->parts[longest] >= SHORTEST_SLAB &&
           slabs_count(slabs) <= MOST_SLABS;
}

Slabs slabs_none(const gridmul_context *context, const Call *call)
{
    if (!context->options.verify)
        return (Slabs){.call = call};
    return (Slabs){.call = call,
                   .own_bytes = context->world.largest_node * (double)check_bytes(call),
                   .copy_bytes = copy_bytes(context, call)};
}

bool slabs_choose(gridmul_context *context, const Call *call, Slabs *slabs)
{
    Slabs none = slabs_none(context, call);
    double limit = context_memory(context), for_checking = none.own_bytes + none.copy_bytes;
    *slabs = (Slabs){call, {1, 1, 1}, fmax(0, limit - for_checking), .copy_bytes = none.copy_bytes};
    for (;;) {
        const Placing *placing = NULL;
        slabs->own_bytes = slabs->ring_bytes = 0;
        for (int64_t index = 0; index < slabs_count(slabs) && (!placing || placing->fits);
             index++) {
            Call slab = slabs_call(slabs, index, context->world.rank);
            placing = slabs_placing(context, slabs, &slab);
            slabs->own_bytes =
                fmax(slabs->own_bytes, none.own_bytes + placing->node_bytes - placing->ring_bytes);
            slabs->ring_bytes = fmax(slabs->ring_bytes, placing->ring_bytes);
        }
        if (!placing || !placing->found)
            return status_fail(&context->status, EXIT_INPUT,
                               "grid.rows, grid.cols and grid.layers allow no grid of %d ranks",
                               context->world.size);
        if (placing->fits)
            return true;
        if (!context->options.slabs || !cut_further(slabs))
            return status_fail(
                &context->status, EXIT_MACHINE,
                "not enough memory: this needs a workspace of %.0f bytes on a node, and "
                "run.memory allows %.0f",
                placing->node_bytes + for_checking, limit);
    }
}
