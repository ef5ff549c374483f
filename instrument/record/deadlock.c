#include "instrument/record/deadlock.h"

#include <stdlib.h>

#include "instrument/base/json.h"
#include "instrument/base/memory.h"
#include "instrument/base/text.h"

enum { MOST_NAMED = 16 };
// Ranks save their states at slightly different times, so short waits prove nothing.
static const double STUCK_SECONDS = 0.4;

static const json_t *needs_of(const json_t *rank)
{
    return json_is_true(get(rank, "state.in_mpi")) ? get(rank, "state.needs") : NULL;
}

static bool agree(const json_t *a, const json_t *b, const char *key)
{
    return json_equal(get(a, key), get(b, key));
}

// A message whose two ends are both there is under way.
static bool is_under_way(const json_t *ranks, const json_t *rank, const json_t *need)
{
    FOR_EACH (other, needs_of(json_array_get(ranks, (size_t)get_count(need, "peer")))) {
        const json_t *receive = text_is(need, "kind", "receive") ? need : other;
        if (!agree(need, other, "kind") && agree(need, other, "communicator") &&
            (json_is_null(get(other, "peer")) ||
             json_equal(get(other, "peer"), get(rank, "rank"))) &&
            (json_is_null(get(receive, "tag")) || agree(need, other, "tag")))
            return true;
    }
    return false;
}

static bool is_missing_from(const json_t *member, const json_t *need, const json_t *waiter)
{
    const json_t *begun =
        json_object_get(get(member, "communicators"), get_text(need, "communicator"));
    if (!begun || json_integer_value(begun) > get_count(need, "operation"))
        return false;
    FOR_EACH (own, needs_of(member))
        if (json_equal(own, need) && agree(member, waiter, "state.call"))
            return false;
    return true;
}

static void name_rank(json_t *list, json_t *rank)
{
    FOR_EACH (named, list)
        if (json_equal(named, rank))
            return;
    if (json_array_size(list) < MOST_NAMED)
        json_array_append(list, rank);
}

// `absentees` remembers them by collective, which many ranks may be waiting in.
static const json_t *absent_from(const json_t *ranks, const json_t *rank, const json_t *need,
                                 json_t *absentees)
{
    char *key = text_format("%s %lld %s", get_text(need, "communicator"),
                            (long long)get_count(need, "operation"), get_text(rank, "state.call"));
    bool known = json_object_get(absentees, key);
    json_t *absent = member_array(absentees, key);
    FOR_EACH (member, known ? NULL : ranks)
        if (is_missing_from(member, need, rank))
            name_rank(absent, get(member, "rank"));
    free(key);
    return absent;
}

static void find_awaited(const json_t *ranks, json_t *rank, json_t *absentees)
{
    json_t *state = get(rank, "state"), *awaited = member_array(state, "waits_for");
    put_flag(state, "waits_for_anyone", false);
    FOR_EACH (need, needs_of(rank)) {
        if (text_is(need, "kind", "collective")) {
            const json_t *absent = absent_from(ranks, rank, need, absentees);
            FOR_EACH (member, absent)
                name_rank(awaited, member);
        } else if (json_is_null(get(need, "peer"))) {
            put_flag(state, "waits_for_anyone", true);
        } else if (!is_under_way(ranks, rank, need)) {
            name_rank(awaited, get(need, "peer"));
        }
    }
}

// The first stuck rank that `state` waits for, or -1 when those that can go on would free it.
static int64_t blocker_of(const json_t *state, const bool *stuck, size_t ranks, bool all_stuck)
{
    const char *call = get_text(state, "call");
    bool needs_one = text_ends_with(call, "any") || text_ends_with(call, "some");
    int64_t blocker = -1;
    FOR_EACH (awaited, get(state, "waits_for")) {
        size_t other = (size_t)json_integer_value(awaited);
        if (other < ranks && stuck[other])
            blocker = blocker < 0 ? (int64_t)other : blocker;
        else if (needs_one)
            return -1;
    }
    if (json_is_true(get(state, "waits_for_anyone")) && all_stuck && blocker < 0)
        return (int64_t)ranks;
    return blocker;
}

// Frees ranks until only those remain that nothing can free. `next` is whom each waits for, where
// the number of ranks stands for anyone.
static void find_stuck(const json_t *ranks, bool *stuck, int64_t *next)
{
    size_t count = json_array_size(ranks), remaining = 0;
    FOR_EACH (rank, ranks)
        remaining += stuck[rank_index] =
            needs_of(rank) && get_figure(rank, "state.seconds") >= STUCK_SECONDS;
    for (size_t before = count + 1; remaining < before;) {
        before = remaining;
        FOR_EACH (rank, ranks)
            if (stuck[rank_index] &&
                (next[rank_index] =
                     blocker_of(get(rank, "state"), stuck, count, remaining == count)) < 0) {
                stuck[rank_index] = false;
                remaining--;
            }
    }
}

static json_t *find_circle(const json_t *ranks)
{
    int64_t count = (int64_t)json_array_size(ranks), rank = 0;
    bool *stuck = allocate((size_t)count, sizeof *stuck);
    int64_t *next = allocate((size_t)count, sizeof *next);
    json_t *circle = NULL;
    find_stuck(ranks, stuck, next);
    for (int64_t other = count - 1; other >= 0; other--) {
        next[other] = next[other] == count ? (other + 1) % count : next[other];
        rank = stuck[other] ? other : rank;
    }
    if (stuck[rank]) {
        for (; stuck[rank]; rank = next[rank])
            stuck[rank] = false;
        circle = json_pack("[I]", (json_int_t)rank);
        for (int64_t other = next[rank]; other != rank; other = next[other])
            json_array_append_new(circle, json_integer(other));
    }
    free(stuck);
    free(next);
    return circle;
}

void deadlock_find(json_t *record)
{
    json_t *ranks = get(record, "profile.ranks"), *absentees = json_object();
    FOR_EACH (rank, ranks)
        if (json_is_object(get(rank, "state")))
            find_awaited(ranks, rank, absentees);
    put(get(record, "unfinished"), "deadlock", find_circle(ranks));
    FOR_EACH (rank, ranks)
        json_object_del(rank, "communicators");
    json_decref(absentees);
}
