#include "comm/summa/engine.h"

#include "comm/ranks/probe.h"
#include "kernels/matrix/integers.h"
#include "kernels/matrix/sanitizer.h"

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
    engine->touched = 0;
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
static Readiness arrange_shared_rings(Engine *engine)
{
    Arena sizes[2] = {{0}};
    engine->ring_bytes = 0;
    for (int operand = OPERAND_A; operand <= OPERAND_B; operand++)
        if (is_shared(&engine->streams[operand])) {
            stream_arrange_ring(&engine->streams[operand], &sizes[operand]);
            engine->ring_bytes += (engine->streams[operand].place == 0) * sizes[operand].used;
        }
    if (engine->ring_bytes > engine->window.bytes)
        return ENGINE_NEEDS_WINDOW;
    for (int operand = OPERAND_A; operand <= OPERAND_B; operand++) {
        const Teams *teams = &engine->teams[operand];
        int64_t bytes = sizes[operand].used;
        if (bytes == 0)
            continue;
        Segment segment =
            window_segment(&engine->window, engine->world,
                           line_rank(teams->line, teams_member(teams, teams_mine(teams), 0)));
        if (segment.bytes < bytes)
            return ENGINE_NEEDS_WINDOW;
        char *ring = segment.data + (operand == OPERAND_A ? 0 : segment.bytes - bytes);
        bool leads = engine->streams[operand].place == 0;
        if ((leads ? bytes > engine->populated[operand] : engine->window_is_new) &&
            !window_populate(ring, bytes))
            return ENGINE_NO_SHARED_MEMORY;
        engine->populated[operand] = max64(engine->populated[operand], leads * bytes);
        stream_arrange_ring(&engine->streams[operand], &(Arena){ring, 0});
    }
    engine->window_is_new = false;
    return ENGINE_READY;
}

bool engine_reserve(Engine *engine, int64_t bytes, int64_t spare, int threads)
{
    Buffer *workspace = &engine->workspace;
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

Readiness engine_arrange(Engine *engine, const Plan *plan, const ProductSpec *spec, int64_t kept,
                         int64_t spare)
{
    const World *world = engine->world;
    Arena sizes = {.used = kept};
    engine->plan = *plan;
    // The size of messages has no effect on the result, so it can follow a measurement.
    for (int operand = 0; operand < OPERANDS && engine->slow_links; operand++)
        engine->plan.routes[operand].chunk = EAGER_BYTES;
    for (int operand = 0; operand < OPERANDS; operand++)
        teams_form(&engine->teams[operand], layout_line(&plan->layout, operand, world->rank),
                   plan->shared || operand == OPERAND_C ? world->nodes.team_of : NULL,
                   world->scratch);
    arrange_workspace(engine, spec, &sizes);
    if (!engine_reserve(engine, sizes.used, spare, spec->threads))
        return ENGINE_NO_MEMORY;
    arrange_workspace(engine, spec, &(Arena){engine->workspace.data, kept});
    return arrange_shared_rings(engine);
}

// Which ranks lead changes with the plan, so with any spare room every segment can hold any ring.
bool engine_grow_window(Engine *engine, int64_t spare)
{
    const World *world = engine->world;
    int64_t needed = max64(engine->ring_bytes, engine->populated[0] + engine->populated[1]);
    int64_t roomy = (int64_t)all_reduce_figure((double)needed, MPI_MAX, world->node) + spare;
    engine->window_is_new = true;
    engine->populated[0] = engine->populated[1] = 0;
    return (spare > 0 && window_resize(&engine->window, world, roomy)) ||
           window_resize(&engine->window, world, needed);
}
