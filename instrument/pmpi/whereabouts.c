#include "instrument/pmpi/whereabouts.h"

#include <math.h>

#include "instrument/base/json.h"
#include "instrument/base/text.h"
#include "instrument/pmpi/pending.h"
#include "instrument/profile/ledger.h"
#include "instrument/profile/sites.h"

// Further threads share the last place.
enum { MOST_THREADS = 16, MOST_REQUESTS = 32 };
static const double PLAIN_POLLING_GAP = 0.02, LONGEST_POLLING_GAP = 1;

typedef struct {
    int site, request_count;
    bool inside, unanswered;
    double since, left;
    Dependency need;
    MPI_Request requests[MOST_REQUESTS];
} Whereabouts;

static Whereabouts threads[MOST_THREADS];
static int thread_count;
static FAST_THREAD_LOCAL Whereabouts *mine;

// A signal or the scheduler may stop a thread between two polls, so a long loop may have a long
// gap.
static bool is_stuck(const Whereabouts *thread, double now)
{
    double gap = PLAIN_POLLING_GAP + thread->left - thread->since;
    return thread->inside || (thread->unanswered && now - thread->left < gap &&
                              now - thread->left < LONGEST_POLLING_GAP);
}

void whereabouts_enter(int site, double now, Partner partner, const MPI_Request *requests,
                       int request_count)
{
    const Peers *peers = partner.peers;
    if (!mine)
        mine = &threads[thread_count < MOST_THREADS ? thread_count++ : MOST_THREADS - 1];
    mine->since = is_stuck(mine, now) ? mine->since : now;
    mine->site = site;
    mine->inside = true;
    mine->need.kind = peers && partner.peer != MPI_PROC_NULL ? partner.need : NEEDS_NOBODY;
    if (peers) {
        bool named = partner.peer >= 0 && partner.peer < peers->size;
        mine->need.rank = named ? peers->world_ranks[partner.peer] : MPI_UNDEFINED;
        mine->need.tag = partner.tag;
        mine->need.key = peers->key;
        mine->need.operation = peers->operations;
    }
    mine->request_count = request_count < MOST_REQUESTS ? request_count : MOST_REQUESTS;
    for (int i = 0; i < mine->request_count; i++)
        mine->requests[i] = requests[i];
}

void whereabouts_leave(double now)
{
    mine->inside = false;
    mine->unanswered = ledger.found_nothing;
    mine->left = now;
}

static const Whereabouts *foremost(double now)
{
    const Whereabouts *chosen = NULL;
    for (const Whereabouts *thread = threads; thread < threads + thread_count; thread++)
        if (!chosen ||
            (is_stuck(chosen, now) ? is_stuck(thread, now) && thread->since < chosen->since
                                   : is_stuck(thread, now) || thread->left > chosen->left))
            chosen = thread;
    return chosen;
}

double whereabouts_stuck_since(double now)
{
    const Whereabouts *thread = foremost(now);
    return thread && is_stuck(thread, now) ? thread->since : INFINITY;
}

static void add_need(json_t *needs, const Dependency *need)
{
    if (need->kind == NEEDS_NOBODY)
        return;
    json_t *item = append_object(needs);
    put_text(item, "kind", (const char *[]){"", "send", "receive", "collective"}[need->kind]);
    put_text(item, "communicator", peers_key_text(need->key).text);
    if (need->kind == NEEDS_ALL) {
        put_count(item, "operation", (int64_t)need->operation);
        return;
    }
    put_whole(item, "peer", need->rank >= 0 ? (double)need->rank : NAN);
    put_whole(item, "tag", need->tag >= 0 ? (double)need->tag : NAN);
}

json_t *whereabouts_describe(double now)
{
    const Whereabouts *thread = foremost(now);
    if (!thread)
        return NULL;
    const CallSite *site = site_numbered(thread->site);
    json_t *state = json_object(), *needs = member_array(state, "needs");
    put_text(state, "call", site->routine->name);
    put(state, "addresses", site_addresses(site));
    put_flag(state, "in_mpi", is_stuck(thread, now));
    put_figure(state, "seconds", now - (is_stuck(thread, now) ? thread->since : thread->left));
    add_need(needs, &thread->need);
    for (int i = 0; i < thread->request_count; i++) {
        const Pending *pending = pending_find(thread->requests[i]);
        if (pending && pending->active)
            add_need(needs, &pending->need);
    }
    return state;
}
