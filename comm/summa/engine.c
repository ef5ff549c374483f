#include "comm/summa/engine.h"

#include <math.h>

#include "kernels/matrix/integers.h"
#include "kernels/matrix/sanitizer.h"

static void forget_rings(Engine *engine)
{
    engine->populated[OPERAND_A] = engine->populated[OPERAND_B] = 0;
    engine->broadcasts[OPERAND_A].started = engine->broadcasts[OPERAND_B].started = 0;
    engine->arranged = 0;
}

void engine_release(Engine *engine)
{
    forget_rings(engine);
    shared_release(&engine->shared);
    buffer_free(&engine->workspace);
    buffer_free(&engine->scratch);
    engine->touched = 0;
    engine->held = (Footprint){0};
}

static double total_of(Footprint footprint)
{
    return footprint.own + footprint.rings + footprint.scratch;
}

bool engine_admit(Engine *engine, Footprint needed, double limit)
{
    Footprint held = {fmax(engine->held.own, needed.own), fmax(engine->held.rings, needed.rings),
                      fmax(engine->held.scratch, needed.scratch)};
    bool too_much = total_of(held) > fmax(total_of(needed), limit);
    if (too_much)
        engine_release(engine);
    engine->held = too_much ? needed : held;
    return too_much;
}

void engine_await_readers(Engine *engine)
{
    broadcast_await_readers(&engine->broadcasts[OPERAND_A]);
    broadcast_await_readers(&engine->broadcasts[OPERAND_B]);
}

static bool is_shared(const Broadcast *broadcast)
{
    return broadcast->travels && broadcast->ring.group_size > 1;
}

static void arrange_workspace(Engine *engine, const ProductSpec *spec, Arena *arena)
{
    const Plan *plan = &engine->plan;
    const World *world = engine->world;
    Position at = grid_position(&plan->grid, world->rank);
    int64_t messages = 0;
    product_arrange(&engine->product, spec, arena);
    for (int operand = OPERAND_A; operand <= OPERAND_B; operand++) {
        Broadcast *broadcast = &engine->broadcasts[operand];
        PanelShape shape = plan_panel_shape(plan, &spec->blocking, operand, at);
        messages += broadcast_arrange(broadcast, &shape, &world->lines[operand],
                                      plan->routes[operand], &engine->requests, operand, arena);
        if (!is_shared(broadcast))
            broadcast_arrange_ring(broadcast, arena);
    }
    if (plan->grid.layers.size > 1 && !plan->idle) {
        SumShape shape = plan_sum_shape(plan, at);
        messages += layer_sum_arrange(&engine->sum, &shape, &world->lines[OPERAND_C],
                                      &engine->requests, arena);
    }
    requests_arrange(&engine->requests, world->comm, messages, arena);
}

// Otherwise the leader's NUMA domain would serve every read of the group.
static void spread_over_readers(const World *world, const Groups *groups, char *ring, int64_t bytes)
{
    Domains domains = {0};
    bool differ = false;
    for (int place = 0; place < groups_size(groups, groups_mine(groups)); place++) {
        int rank = line_rank(groups->line, groups_member(groups, groups_mine(groups), place));
        int domain = board_domain(&world->board, world->places[rank]);
        domains.bits[domain / 64] |= (uint64_t)1 << domain % 64;
        differ |= domain != board_domain(&world->board, world->node_rank);
    }
    if (differ)
        segment_spread(ring, bytes, &domains);
}

// A leader's segment starts with its ring for A and ends with its ring for B, so that a group finds
// one without knowing the size of the other.
static Need place_ring(Engine *engine, Operand operand, int64_t bytes)
{
    const World *world = engine->world;
    const Groups *groups = &world->lines[operand];
    int leader = line_rank(groups->line, groups_member(groups, groups_mine(groups), 0));
    Segment segment = shared_segment(&engine->shared, world, world->places[leader]);
    bool leads = leader == world->rank;
    if (segment.bytes < (leads ? engine->ring_bytes : bytes))
        return NEED_SEGMENTS;
    char *ring = segment.data + (operand == OPERAND_A ? 0 : segment.bytes - bytes);
    if (leads && bytes > engine->populated[operand]) {
        spread_over_readers(world, groups, ring, bytes);
        if (!segment_populate(ring, bytes, bytes - engine->populated[operand]))
            return NEED_MPI_TRANSPORT;
        engine->populated[operand] = bytes;
    }
    broadcast_arrange_ring(&engine->broadcasts[operand], &(Arena){ring, 0});
    return NEED_NOTHING;
}

static Need arrange_shared_rings(Engine *engine)
{
    Arena sizes[2] = {{0}};
    Need need = NEED_NOTHING;
    engine->ring_bytes = 0;
    engine->shared_key = shared_key(&engine->shared, engine->world);
    for (int operand = OPERAND_A; operand <= OPERAND_B; operand++)
        if (is_shared(&engine->broadcasts[operand])) {
            broadcast_arrange_ring(&engine->broadcasts[operand], &sizes[operand]);
            engine->ring_bytes += (engine->broadcasts[operand].place == 0) * sizes[operand].used;
        }
    for (int operand = OPERAND_A; operand <= OPERAND_B && need == NEED_NOTHING; operand++)
        if (sizes[operand].used > 0)
            need = place_ring(engine, operand, sizes[operand].used);
    return need;
}

bool engine_reserve(Engine *engine, int64_t bytes, int64_t spare, int threads)
{
    Buffer *workspace = &engine->workspace;
    engine->arranged = 0;
    if (bytes > workspace->bytes) {
        buffer_free(workspace);
        engine->touched = 0;
        if (!buffer_allocate(workspace, bytes + spare) && !buffer_allocate(workspace, bytes))
            return false;
    }
    sanitizer_fence(workspace->data, bytes, workspace->bytes);
    if (bytes > engine->touched)
        buffer_touch(&(Buffer){.data = workspace->data, .bytes = bytes}, threads);
    engine->touched = max64(engine->touched, bytes);
    return true;
}

Need engine_arrange(Engine *engine, World *world, const Plan *plan, const ProductSpec *spec,
                    int64_t kept, int64_t spare)
{
    Arena sizes = {.used = kept};
    engine->world = world;
    engine->plan = *plan;
    for (int operand = 0; operand < OPERANDS; operand++) {
        // The size and the route of messages have no effect on the result, so they can follow a
        // measurement.
        Route *route = &engine->plan.routes[operand];
        if (world->slow_links)
            *route = (Route){route->is_chain_if_slow ? 1 : route->fanout, .chunk = EAGER_BYTES};
        groups_form(&world->lines[operand], grid_line(&plan->grid, operand, world->rank),
                    plan->shared || operand == OPERAND_C ? world->nodes.group_of : NULL,
                    world->scratch);
    }
    arrange_workspace(engine, spec, &sizes);
    if (!engine_reserve(engine, sizes.used, spare, spec->threads))
        return NEED_MEMORY;
    arrange_workspace(engine, spec, &(Arena){engine->workspace.data, kept});
    return arrange_shared_rings(engine);
}

void engine_reset(Engine *engine)
{
    engine->uses_rings |= engine->plan.shared;
    broadcast_reset(&engine->broadcasts[OPERAND_A]);
    broadcast_reset(&engine->broadcasts[OPERAND_B]);
}

// Which ranks lead changes with the plan, so every segment can hold the largest rings on its node.
// Only the pages that are used cost memory.
bool engine_grow_segments(Engine *engine, World *world, int64_t spare)
{
    int64_t bytes =
        max64(engine->ring_bytes, shared_segment(&engine->shared, world, world->node_rank).bytes);
    forget_rings(engine);
    engine->segments_are_new = true;
    return shared_replace(&engine->shared, world, max64(bytes, engine->ring_bytes + spare)) ||
           shared_replace(&engine->shared, world, bytes);
}

void engine_map_rings(Engine *engine)
{
    if (!engine->uses_rings || !engine->segments_are_new)
        return;
    for (const Broadcast *each = engine->broadcasts; each < engine->broadcasts + 2; each++)
        if (is_shared(each))
            segment_populate(each->ring.data, panel_ring_bytes(&each->ring.shape), 0);
    engine->segments_are_new = false;
}

void engine_empty_segment(Engine *engine, const World *world)
{
    Segment own = shared_segment(&engine->shared, world, world->node_rank);
    segment_empty(&own);
    forget_rings(engine);
}
