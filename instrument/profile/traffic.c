#include "instrument/profile/traffic.h"

#include <stdlib.h>
#include <string.h>

#include "instrument/base/json.h"
#include "instrument/base/memory.h"
#include "instrument/base/text.h"
#include "instrument/profile/ledger.h"
#include "instrument/region.h"

// Bounds the record: every pair up to 256 ranks, and each rank's heaviest beyond that.
enum { PAIRS_IN_RECORD = 1 << 16, FEWEST_PAIRS_PER_RANK = 16 };

static const char *const KIND_NAMES[TRAFFIC_KINDS] = {"point_to_point", "collective", "shared",
                                                      "one_sided", "one_sided"};

typedef struct {
    int peer;
    int64_t total, bytes[TRAFFIC_KINDS];
} Flow;

static Flow *flows;
static int my_rank, flow_count;

void traffic_start(int rank, int ranks)
{
    my_rank = rank;
    flow_count = ranks;
    flows = allocate((size_t)ranks, sizeof *flows);
}

void traffic_add(TrafficKind kind, int world_rank, int64_t bytes)
{
    if (world_rank < 0 || world_rank >= flow_count || ledger_is_paused())
        return;
    Flow *flow = &flows[world_rank];
    flow->peer = world_rank;
    flow->total += bytes;
    flow->bytes[kind] += bytes;
}

void shared_traffic(int world_rank, int64_t bytes)
{
    if (ledger.counting)
        traffic_add(TRAFFIC_SHARED, world_rank, bytes);
}

static int heaviest_first(const void *left, const void *right)
{
    const Flow *a = left, *b = right;
    return a->total != b->total ? (a->total < b->total) - (a->total > b->total) : a->peer - b->peer;
}

void traffic_describe(json_t *rank)
{
    json_t *list = member_array(rank, "traffic");
    int kept = PAIRS_IN_RECORD / flow_count;
    Flow *sorted = allocate((size_t)flow_count, sizeof *sorted);
    memcpy(sorted, flows, (size_t)flow_count * sizeof *sorted);
    qsort(sorted, (size_t)flow_count, sizeof *sorted, heaviest_first);
    for (int i = 0; i < flow_count && sorted[i].total > 0; i++) {
        if (i >= kept && i >= FEWEST_PAIRS_PER_RANK) {
            ledger.dropped |= DROPPED_TRAFFIC;
            break;
        }
        for (int kind = 0; kind < TRAFFIC_KINDS; kind++) {
            if (sorted[i].bytes[kind] == 0)
                continue;
            json_t *item = append_object(list);
            put_count(item, "from", kind == TRAFFIC_GET ? sorted[i].peer : my_rank);
            put_count(item, "to", kind == TRAFFIC_GET ? my_rank : sorted[i].peer);
            put_text(item, "kind", KIND_NAMES[kind]);
            put_count(item, "bytes", sorted[i].bytes[kind]);
        }
    }
    free(sorted);
}

void traffic_merge(json_t *pairs, const json_t *list)
{
    FOR_EACH (flow, list) {
        int64_t from = get_count(flow, "from"), to = get_count(flow, "to");
        int64_t bytes = get_count(flow, "bytes");
        const char *kind = get_text(flow, "kind");
        json_t *pair = member_object(pairs, label("%d %d", (int)from, (int)to).text);
        put_count(pair, "from", from);
        put_count(pair, "to", to);
        add_count(pair, "bytes", bytes);
        add_count(pair, kind, bytes);
    }
}

json_t *traffic_finish(json_t *pairs)
{
    json_t *list = members_of(pairs);
    sort_by_figure(list, "to", false);
    sort_by_figure(list, "from", false);
    return list;
}
