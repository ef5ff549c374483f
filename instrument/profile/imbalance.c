#include "instrument/profile/imbalance.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "instrument/base/memory.h"
#include "instrument/profile/clocks.h"
#include "instrument/profile/ledger.h"
#include "instrument/profile/meetings.h"
#include "instrument/profile/samples.h"
#include "instrument/profile/sites.h"

// Goes out with a rank's own arrival, and comes back with the latest one that it needed.
typedef struct {
    uint64_t key;
    double time;
    float idle_from; // after `time`, when it began to wait; back, when another did, from its own
    int rank : 29;
    unsigned side : 3;
} Arrival;

typedef struct {
    int *counts, *offsets; // bytes, by rank
    Arrival *arrivals;
} Post;

static Post post_make(int ranks)
{
    return (Post){allocate((size_t)ranks, sizeof(int)), allocate((size_t)ranks, sizeof(int)), NULL};
}

// Makes room for the counted arrivals, and returns their number.
static size_t post_lay_out(Post *post, int ranks)
{
    int bytes = 0;
    for (int rank = 0; rank < ranks; bytes += post->counts[rank++])
        post->offsets[rank] = bytes;
    post->arrivals = allocate((size_t)bytes, 1);
    return (size_t)bytes / sizeof(Arrival);
}

static void post_send(const Exchange *exchange, const Post *from, const Post *to)
{
    MPI_Request request;
    EXCHANGE(Ialltoallv, from->arrivals, from->counts, from->offsets, MPI_BYTE, to->arrivals,
             to->counts, to->offsets, MPI_BYTE, exchange->comm, &request);
    exchange_wait(&request);
}

static void post_free(Post *post)
{
    free(post->counts);
    free(post->offsets);
    free(post->arrivals);
}

static int by_key(const void *left, const void *right)
{
    uint64_t a = (*(Arrival *const *)left)->key, b = (*(Arrival *const *)right)->key;
    return (a > b) - (a < b);
}

// Each learns of the latest arrival that it needed, and of when the first began to wait for it.
static void answer_meeting(Arrival *const *members, size_t count)
{
    static const Side NEEDS[] = {SIDE_RECEIVER, SIDE_SENDER, SIDE_BOTH, SIDE_SENDER};
    Arrival latest[SIDE_ONLOOKER + 1];
    double awaited_from[SIDE_ONLOOKER + 1];
    for (int side = 0; side <= SIDE_ONLOOKER; side++) {
        latest[side] = (Arrival){.time = -INFINITY};
        awaited_from[side] = INFINITY;
    }
    for (size_t i = 0; i < count; i++) {
        const Arrival *member = members[i];
        double *from = &awaited_from[NEEDS[member->side]];
        *from = fmin(*from, member->time + member->idle_from);
        if (member->time > latest[member->side].time)
            latest[member->side] = *member;
    }
    for (size_t i = 0; i < count; i++) {
        Arrival own = *members[i];
        *members[i] = latest[NEEDS[own.side]];
        members[i]->idle_from =
            own.rank == latest[own.side].rank ? (float)(awaited_from[own.side] - own.time) : 0;
    }
}

static void answer_with_latest(Arrival *arrivals, size_t count)
{
    Arrival **sorted = allocate(count, sizeof(Arrival *));
    for (size_t i = 0; i < count; i++)
        sorted[i] = &arrivals[i];
    qsort(sorted, count, sizeof(Arrival *), by_key);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && sorted[end]->key == sorted[first]->key)
            end++;
        answer_meeting(sorted + first, end - first);
    }
    free(sorted);
}

static float idle_from(const Meeting *meeting)
{
    if (meeting->polled_seconds > 0)
        return meeting->polls_begin;
    return meeting->wait_begin > 0 ? (float)(meeting->wait_begin - meeting->arrived) : INFINITY;
}

// Returns, in the log's order, the latest arrival that each meeting needed.
static Arrival *find_latest(const Exchange *exchange, const Meeting *log, size_t count)
{
    uint64_t ranks = (uint64_t)exchange->size;
    Post out = post_make(exchange->size), in = post_make(exchange->size);
    size_t *places = allocate(count, sizeof *places), *filled = allocate(ranks, sizeof *filled);
    for (size_t i = 0; i < count; i++)
        out.counts[log[i].key % ranks] += (int)sizeof(Arrival);
    post_lay_out(&out, exchange->size);
    for (size_t i = 0; i < count; i++) {
        uint64_t home = log[i].key % ranks;
        places[i] = (size_t)out.offsets[home] / sizeof(Arrival) + filled[home]++;
        out.arrivals[places[i]] = (Arrival){log[i].key, clocks_shared_time(log[i].arrived),
                                            idle_from(&log[i]), exchange->rank, log[i].side};
    }
    MPI_Request request;
    EXCHANGE(Ialltoall, out.counts, 1, MPI_INT, in.counts, 1, MPI_INT, exchange->comm, &request);
    exchange_wait(&request);
    size_t received = post_lay_out(&in, exchange->size);
    post_send(exchange, &out, &in);
    answer_with_latest(in.arrivals, received);
    post_send(exchange, &in, &out);
    Arrival *latest = allocate(count, sizeof *latest);
    for (size_t i = 0; i < count; i++)
        latest[i] = out.arrivals[places[i]];
    post_free(&out);
    post_free(&in);
    free(places);
    free(filled);
    return latest;
}

// What a meeting spent waiting for a rank that had not arrived, in tests and in its last call.
typedef struct {
    const Meeting *meeting;
    double polled, waited;
    int culprit;
} Delay;

static Delay delay_of(const Meeting *meeting, const Arrival *latest)
{
    double after_arrival = latest->time - clocks_shared_time(meeting->arrived);
    double polls =
        (after_arrival - meeting->polls_begin) / (meeting->polls_end - meeting->polls_begin);
    double waited = latest->time - clocks_shared_time(meeting->wait_begin);
    double weight = meeting_weight(meeting);
    return (Delay){meeting, weight * fmin(fmax(polls, 0), 1) * meeting->polled_seconds,
                   weight * fmin(fmax(waited, 0), meeting->wait_seconds), latest->rank};
}

static void charge_delay(const Delay *delay, double *blame)
{
    Region *region = &ledger.regions[delay->meeting->region];
    CallSite *site = site_numbered(delay->meeting->wait_site);
    double seconds = delay->polled + delay->waited;
    if (seconds == 0 || delay->meeting->region == PAUSED_REGION)
        return;
    site->wait_seconds += delay->waited;
    site_numbered(delay->meeting->poll_site)->wait_seconds += delay->polled;
    region->imbalance = fmin(region->mpi, region->imbalance + seconds);
    if (site->routine->access) {
        FileUse *use = &ledger.mpi_files[site->routine->access];
        region->mpi_io = fmax(0, region->mpi_io - delay->waited);
        use->seconds = fmax(0, use->seconds - delay->waited);
    }
    if (!ledger.focus || strcmp(region->name, ledger.focus) == 0)
        blame[delay->culprit] += seconds;
}

static void charge_lateness(const Meeting *log, const Arrival *answers, size_t count)
{
    Interval *late = allocate(count, sizeof *late), *end = late;
    for (size_t i = 0; i < count; i++)
        if (answers[i].idle_from < 0)
            *end++ = (Interval){log[i].arrived + answers[i].idle_from, log[i].arrived};
    samples_charge_lateness(late, (size_t)(end - late));
    free(late);
}

double imbalance_settle(const Exchange *exchange)
{
    int level = meetings_level();
    size_t count;
    exchange_reduce(exchange, &level, 1, MPI_INT, MPI_MAX);
    meetings_raise_level(level);
    const Meeting *log = meetings_all(&count);
    Arrival *latest = find_latest(exchange, log, count);
    double *blame = allocate((size_t)exchange->size, sizeof *blame);
    for (size_t first = 0, end = 0; first < count; first = end) {
        // Meetings that ended in one wait share it: it lasted until the latest of them.
        Delay longest = {.meeting = &log[first]};
        for (; end < count && log[end].wait_begin == log[first].wait_begin; end++) {
            Delay delay = delay_of(&log[end], &latest[end]);
            if (delay.polled + delay.waited > longest.polled + longest.waited &&
                delay.culprit != exchange->rank)
                longest = delay;
        }
        charge_delay(&longest, blame);
    }
    charge_lateness(log, latest, count);
    exchange_reduce(exchange, blame, exchange->size, MPI_DOUBLE, MPI_SUM);
    double caused = blame[exchange->rank];
    free(blame);
    free(latest);
    return caused;
}
