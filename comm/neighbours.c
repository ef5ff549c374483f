#include "comm/neighbours.h"

#include <string.h>
#include <unistd.h>

#include "comm/window.h"
#include "instrument/region.h"
#include "kernels/remote.h"

// A desk is a nameplate and then an offer.
typedef struct {
    _Alignas(CACHE_LINE) pid_t process;
    uint64_t token, *token_at; // the address is the owner's
} Nameplate;

static Nameplate *nameplate_of(const Neighbours *neighbours, int rank)
{
    return (Nameplate *)(neighbours->desks + rank * neighbours->desk_bytes);
}

static Offer *offer_of(const Neighbours *neighbours, int rank)
{
    return (Offer *)(nameplate_of(neighbours, rank) + 1);
}

static bool same_on_node(const World *world, const Product *product)
{
    const Blocking *blocking = &product->spec.blocking;
    uint64_t key = key_mix((uint64_t)blocking->depth, (uint64_t)blocking->largest_block_bytes);
    for (const char *letter = product->kernel.name; *letter; letter++)
        key = key_mix(key, (unsigned char)*letter);
    double exact = (double)(key >> 16);
    return all_reduce_figure(exact, MPI_MIN, world->node) == exact;
}

// In another container the same process id is another process, so nothing is written until the
// token has shown whose memory this is.
static bool can_reach(const Nameplate *theirs)
{
    uint64_t token = 0;
    Runs runs = {(char *)theirs->token_at, 1, sizeof token, 0};
    return remote_read(theirs->process, runs, (char *)&token) && token == theirs->token &&
           remote_write(theirs->process, runs, (char *)&token);
}

static bool all_reach_each_other(const Neighbours *neighbours, const World *world)
{
    if (!neighbours->desks)
        return all_true(true, MPI_COMM_WORLD);
    Nameplate *mine = nameplate_of(neighbours, world->node_rank);
    uint64_t token = key_mix((uint64_t)(1e9 * clock_now()), (uint64_t)world->rank);
    memset(mine, 0, (size_t)neighbours->desk_bytes);
    *mine = (Nameplate){.process = getpid(), .token = token, .token_at = &token};
    all_barrier(world->node);
    bool reached = true;
    for (int rank = 0; rank < world->node_size; rank++)
        reached = reached && can_reach(nameplate_of(neighbours, rank));
    return all_true(reached, MPI_COMM_WORLD);
}

static const char *prepare(Neighbours *neighbours, const World *world, const Product *product,
                           double flop_rate)
{
    bool alone = world->node_size == 1;
    int threads = (int)all_reduce_figure(product->spec.threads, MPI_MAX, world->node);
    neighbours->desk_bytes = (int64_t)sizeof(Nameplate) + offer_bytes(threads);
    if (!all_true(same_on_node(world, product), MPI_COMM_WORLD))
        return "the ranks of a node differ in their kernels or caches";
    if (!window_open(world, world->node, alone ? 0 : world->node_size * neighbours->desk_bytes,
                     &neighbours->window, &neighbours->desks))
        return "shared memory is too small";
    if (!all_reach_each_other(neighbours, world))
        return "the system does not let ranks copy each other's memory";
    bool allocated = alone || (assistant_create(&neighbours->assistant, product, flop_rate) &&
                               buffer_allocate(&neighbours->declined,
                                               world->node_size * (int64_t)sizeof(int64_t)));
    return all_true(allocated, MPI_COMM_WORLD) ? NULL : "there is no memory for it";
}

const char *neighbours_join(Neighbours *neighbours, const World *world, Product *product,
                            double flop_rate)
{
    *neighbours = (Neighbours){.window = MPI_WIN_NULL};
    const char *obstacle = prepare(neighbours, world, product, flop_rate);
    if (obstacle || world->node_size == 1) {
        neighbours_part(neighbours);
        return obstacle;
    }
    neighbours->world = world;
    product->offer = offer_of(neighbours, world->node_rank);
    return NULL;
}

void neighbours_part(Neighbours *neighbours)
{
    if (neighbours->desk_bytes > 0 && neighbours->window != MPI_WIN_NULL)
        MPI_Win_free(&neighbours->window);
    assistant_destroy(&neighbours->assistant);
    buffer_free(&neighbours->declined);
    *neighbours = (Neighbours){0};
}

static Offer *own_offer(const Neighbours *neighbours)
{
    return offer_of(neighbours, neighbours->world->node_rank);
}

void neighbours_advance(Neighbours *neighbours)
{
    if (neighbours->world)
        own_offer(neighbours)->stage++;
}

// Assisting is slower than a rank's own work, so it pays only for a rank with more still to do.
bool neighbours_need_help(Neighbours *neighbours)
{
    const World *world = neighbours->world;
    const int64_t *declined = (int64_t *)neighbours->declined.data;
    for (int turn = 1; world && turn < world->node_size; turn++) {
        neighbours->chosen = (world->node_rank + turn) % world->node_size;
        const Offer *offer = offer_of(neighbours, neighbours->chosen);
        if (offer_current(offer) > declined[neighbours->chosen] &&
            offer->stage < own_offer(neighbours)->stage)
            return true;
    }
    return false;
}

void neighbours_assist(Neighbours *neighbours, uint64_t awaited)
{
    Offer *offer = offer_of(neighbours, neighbours->chosen);
    int64_t serial = offer_current(offer);
    polling_begin();
    if (serial && assistant_visit(&neighbours->assistant, offer, serial,
                                  nameplate_of(neighbours, neighbours->chosen)->process) > 0) {
        polling_end_assisting(awaited);
        return;
    }
    // What is left of a pass only shrinks.
    ((int64_t *)neighbours->declined.data)[neighbours->chosen] = serial;
    polling_end(awaited);
}

// Testing a barrier also keeps MPI moving, which this rank's last sends may still need.
void neighbours_finish(Neighbours *neighbours)
{
    const World *world = neighbours->world;
    MPI_Request request;
    if (!world)
        return;
    own_offer(neighbours)->stage = INT64_MAX;
    uint64_t key = key_mix(~(uint64_t)world->node_id, (uint64_t)++neighbours->multiplies);
    shared_handover(key);
    MPI_Ibarrier(world->node, &request);
    for (int finished = 0; !finished;) {
        bool needed = false;
        polling_begin();
        for (int64_t turn = 0; !finished && !needed; turn++) {
            MPI_Test(&request, &finished, MPI_STATUS_IGNORE);
            needed = !finished && neighbours_need_help(neighbours);
            wait_pause(turn);
        }
        polling_end(0);
        if (needed)
            neighbours_assist(neighbours, key);
    }
    own_offer(neighbours)->stage = 0;
}
