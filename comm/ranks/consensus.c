#include "comm/ranks/consensus.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "comm/ranks/failure.h"
#include "kernels/matrix/axis.h"
#include "kernels/matrix/integers.h"

void consensus_arrange(Consensus *consensus, const World *world, Arena *arena)
{
    consensus->round = 0;
    consensus->received = arena_take(arena, TRADES_IN_A_ROUND * (int64_t)NOTICE_BYTES);
    requests_arrange(&consensus->requests, world->comm, TRADES_IN_A_ROUND + (int64_t)world->size,
                     arena);
}

void consensus_begin(Consensus *consensus, Courier courier, const Groups *groups)
{
    int smallest = groups_smallest(groups);
    double rounds = fmax(1, ceil(log(groups->count) / log(TRADES_IN_A_ROUND * smallest) - 1e-9));
    consensus->courier = courier;
    consensus->groups = groups;
    consensus->radix = (int)ceil(pow(groups->count, 1 / rounds) - 1e-9);
    consensus->traders = (int)min64(smallest, consensus->radix);
    consensus->round = max64(consensus->round, (int64_t)(courier.world->multiplies << 32));
}

static int rank_in(const Groups *groups, int64_t group, int place)
{
    return line_rank(groups->line, groups_member(groups, (int)group, place));
}

// Each run of `span` ranks in the group has one total so far, and the runs among `places` now join.
// Runs that start at the place `count` or later are waited for, but add nothing.
static void join_runs(Consensus *job, void *item, int64_t bytes, Combine combine, Range places,
                      int64_t span, int count)
{
    const Groups *groups = job->groups;
    Outboxes *boxes = job->courier.outboxes;
    int group = groups_mine(groups);
    int64_t offset = groups_place(groups, groups->line.me) % span;
    memcpy(notice_room(boxes, ++job->round), item, (size_t)bytes);
    notice_post(boxes, job->round);
    for (int64_t start = places.first; start < places.end; start += span) {
        int writer = rank_in(groups, group, (int)min64(start + offset, places.end - 1));
        const void *theirs = notice_await(boxes, job->courier.world->places[writer], job->round);
        if (start == places.first)
            memcpy(item, theirs, (size_t)bytes);
        else if (start < count)
            combine(item, theirs, bytes);
    }
}

// Every rank of the group gets the total of the items of its first `count` ranks. A large group
// takes two rounds, so that a rank reads twice the square root of its items instead of them all.
static void combine_in_group(Consensus *job, void *item, int64_t bytes, Combine combine, int count)
{
    enum { MOST_IN_ONE_ROUND = 16 };
    const Groups *groups = job->groups;
    int size = groups_size(groups, groups_mine(groups));
    int64_t span = size > MOST_IN_ONE_ROUND ? (int64_t)ceil(sqrt(size)) : 1;
    int64_t first = groups_place(groups, groups->line.me) / span * span;
    if (span > 1)
        join_runs(job, item, bytes, combine, (Range){first, min64(first + span, size)}, 1, count);
    if (size > 1)
        join_runs(job, item, bytes, combine, (Range){0, size}, span, count);
}

// Each run of `span` groups has one total so far, and `radix` runs now join. The last run may be
// short, and its groups then serve several of each other run. Returns how many runs there are.
static int trade_totals(Consensus *job, void *item, int64_t bytes, Combine combine, int64_t span)
{
    const Groups *groups = job->groups;
    int64_t mine = groups_mine(groups), first = mine / (span * job->radix) * span * job->radix;
    int64_t end = min64(groups->count, first + span * job->radix), own_run = (mine - first) / span;
    int place = groups_place(groups, groups->line.me), runs = (int)ceil_div(end - first, span),
        pending = 0, count = 0;
    for (int run = place; run < runs && place < job->traders; run += job->traders) {
        int64_t start = first + run * span, length = min64(span, end - start);
        char *room = job->received + count++ * NOTICE_BYTES;
        if (run == own_run) {
            memcpy(room, item, (size_t)bytes);
            continue;
        }
        requests_receive(&job->requests, room, bytes,
                         rank_in(groups, start + mine % span % length, (int)own_run % job->traders),
                         COLUMN_TAG, &pending);
        for (int64_t other = mine % span; other < length;
             other += min64(span, end - first - own_run * span)) {
            requests_send(&job->requests, item, bytes,
                          rank_in(groups, start + other, (int)own_run % job->traders), COLUMN_TAG,
                          &pending);
            *job->courier.network_bytes += bytes;
        }
    }
    while (pending > 0)
        requests_await(&job->requests);
    for (int index = 0; index < count; index++) {
        if (index == 0)
            memcpy(item, job->received, (size_t)bytes);
        else
            combine(item, job->received + index * NOTICE_BYTES, bytes);
    }
    return runs;
}

void consensus_reach(Consensus *consensus, void *item, int64_t bytes, Combine combine)
{
    assert(bytes <= NOTICE_BYTES);
    combine_in_group(consensus, item, bytes, combine, consensus->groups->line.size);
    for (int64_t span = 1; span < consensus->groups->count; span *= consensus->radix) {
        int runs = trade_totals(consensus, item, bytes, combine, span);
        combine_in_group(consensus, item, bytes, combine, (int)min64(runs, consensus->traders));
    }
}
