#include "comm/summa/engine.h"

#include "comm/ranks/probe.h"
#include "kernels/integers.h"

static void arrange_tables(Engine *engine, Arena *arena)
{
    for (int operand = 0; operand < OPERANDS; operand++)
        teams_arrange(&engine->teams[operand], engine->world->size, arena);
}

bool engine_open(Engine *engine, const World *world)
{
    Arena sizes = {0};
    *engine = (Engine){.world = world};
    arrange_tables(engine, &sizes);
    if (!all_true(buffer_allocate(&engine->tables, max64(sizes.used, PROBE_BYTES)), world->comm))
        return false;
    engine->slow_links = links_are_slow(world, engine->tables.data);
    arrange_tables(engine, &(Arena){engine->tables.data, 0});
    return true;
}

void engine_release(Engine *engine)
{
    window_close(&engine->window);
    buffer_free(&engine->workspace);
}

void engine_close(Engine *engine)
{
    engine_release(engine);
    buffer_free(&engine->tables);
}

static bool is_shared(const PanelStream *stream)
{
    return stream->travels && stream->ring.mates > 1;
}

static void arrange_workspace(Engine *engine, const ProductSpec *spec, Arena *arena)
{
    const Plan *plan = &engine->plan;
    Position at = layout_position(&plan->layout, engine->world->rank);
    int64_t messages = 0;
    product_arrange(&engine->product, spec, arena);
    for (int operand = OPERAND_A; operand <= OPERAND_B; operand++) {
        PanelStream *stream = &engine->streams[operand];
        PanelShape shape = plan_panel_shape(plan, &spec->blocking, operand, at);
        messages += stream_arrange(stream, &shape, &engine->teams[operand], plan->routes[operand],
                                   &engine->mail, operand, arena);
        if (!is_shared(stream))
            stream_arrange_ring(stream, arena);
    }
    if (plan->layout.layers > 1 && !plan->idle) {
        SumShape shape = plan_sum_shape(plan, at);
        messages += layer_sum_arrange(&engine->sum, &shape, &engine->teams[OPERAND_C],
                                      &engine->mail, arena);
    }
    mail_arrange(&engine->mail, engine->world->comm, messages, arena);
}

// A leader's segment starts with its ring for A and ends with its ring for B, so that a team finds
// one without knowing the size of the other.
static bool arrange_shared_rings(Engine *engine)
{
    Arena sizes[2] = {{0}};
    engine->ring_bytes = 0;
    for (int operand = OPERAND_A; operand <= OPERAND_B; operand++)
        if (is_shared(&engine->streams[operand])) {
            stream_arrange_ring(&engine->streams[operand], &sizes[operand]);
            engine->ring_bytes += (engine->streams[operand].place == 0) * sizes[operand].used;
        }
    if (engine->ring_bytes > engine->window.bytes)
        return false;
    for (int operand = OPERAND_A; operand <= OPERAND_B; operand++) {
        const Teams *teams = &engine->teams[operand];
        int64_t bytes = sizes[operand].used;
        if (bytes == 0)
            continue;
        Segment segment =
            window_segment(&engine->window, engine->world,
                           line_rank(teams->line, teams_member(teams, teams_mine(teams), 0)));
        if (segment.bytes < bytes)
            return false;
        char *ring = segment.data + (operand == OPERAND_A ? 0 : segment.bytes - bytes);
        if (engine->window_is_new)
            window_populate(ring, bytes);
        stream_arrange_ring(&engine->streams[operand], &(Arena){ring, 0});
    }
    engine->window_is_new = false;
    return true;
}

Readiness engine_arrange(Engine *engine, const Plan *plan, const ProductSpec *spec)
{
    const World *world = engine->world;
    Arena sizes = {0};
    engine->plan = *plan;
    // The size of messages has no effect on the result, so it can follow a measurement.
    for (int operand = 0; operand < OPERANDS && engine->slow_links; operand++)
        engine->plan.routes[operand].chunk = EAGER_BYTES;
    for (int operand = 0; operand < OPERANDS; operand++)
        teams_form(&engine->teams[operand], layout_line(&plan->layout, operand, world->rank),
                   plan->shared || operand == OPERAND_C ? world->nodes.team_of : NULL,
                   world->scratch);
    arrange_workspace(engine, spec, &sizes);
    if (sizes.used > engine->workspace.bytes) {
        buffer_free(&engine->workspace);
        if (!buffer_allocate(&engine->workspace, sizes.used))
            return ENGINE_NO_MEMORY;
        buffer_touch(&engine->workspace, spec->threads);
    }
    arrange_workspace(engine, spec, &(Arena){engine->workspace.data, 0});
    return arrange_shared_rings(engine) ? ENGINE_READY : ENGINE_NEEDS_WINDOW;
}

bool engine_grow_window(Engine *engine)
{
    engine->window_is_new = true;
    return window_resize(&engine->window, engine->world,
                         max64(engine->ring_bytes, engine->window.bytes));
}
