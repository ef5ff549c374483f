#include "app/network/links.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "app/job/split.h"
#include "app/network/link_survey.h"
#include "app/network/timing.h"
#include "comm/task/toolkit.h"
#include "instrument/base/json.h"
#include "instrument/base/memory.h"
#include "instrument/base/statistics.h"
#include "instrument/base/system_file.h"
#include "instrument/machine/interrupt.h"
#include "instrument/region.h"

enum { FIRST_BYTES = 64 << 10, LONGEST_TIMED = 4 << 20, MOST_BYTES = 256 << 20 };
enum { ROUND_TRIPS = 24, MOST_TRIES = 8, MOST_LOOKS = 3 };
static const double AGREEMENT = 0.97;

// The first rank of each node.
typedef struct {
    MPI_Comm comm;
    int node;
    double seconds;
    char *pattern, *received;
    int *looks; // how often each round's link has been measured
    bool spoilt;
} Tester;

static void pass(const Tester *tester, void *data, int64_t bytes, int partner, bool sends)
{
    MPI_Request request;
    if (sends)
        MPI_Isend(data, (int)bytes, MPI_BYTE, partner, 0, tester->comm, &request);
    else
        MPI_Irecv(data, (int)bytes, MPI_BYTE, partner, 0, tester->comm, &request);
    wait_for(&request);
}

static double measure_latency(const Tester *tester, int partner)
{
    double least = INFINITY, token = 0;
    for (int trip = 0; trip < ROUND_TRIPS; trip++) {
        double begin = clock_now();
        pass(tester, &token, sizeof token, partner, tester->node < partner);
        pass(tester, &token, sizeof token, partner, tester->node > partner);
        // The second node sees a whole trip only between two of its answers.
        least = trip > 0 ? fmin(least, (clock_now() - begin) / 2) : least;
    }
    return least;
}

// From the receiver's word to start until its word that all has come.
static double transfer(Tester *tester, int partner, int64_t bytes, bool sends)
{
    int64_t message = min64(bytes, LONGEST_TIMED);
    memset(tester->received, 0, (size_t)message);
    pass(tester, NULL, 0, partner, !sends);
    double begin = clock_now();
    for (int64_t done = 0; done < bytes; done += message)
        pass(tester, sends ? tester->pattern : tester->received, message, partner, sends);
    pass(tester, NULL, 0, partner, !sends);
    double seconds = clock_now() - begin;
    pass(tester, &seconds, sizeof seconds, partner, sends);
    tester->spoilt |= !sends && memcmp(tester->received, tester->pattern, (size_t)message) != 0;
    return seconds;
}

// Transfers grow until they last long enough for bursts and latency not to matter. A stalled
// host spoils any of them, so they go on until the best two agree.
static double measure_rate(Tester *tester, int partner, bool sends)
{
    double best = 0, second = -1;
    int64_t bytes = FIRST_BYTES;
    for (int tries = 0; tries < MOST_TRIES && second < AGREEMENT * best;) {
        double seconds = transfer(tester, partner, bytes, sends);
        if (seconds < tester->seconds / 2 && bytes < MOST_BYTES) {
            bytes *= 2;
            continue;
        }
        double rate = (double)bytes / seconds;
        second = fmax(second, fmin(best, rate));
        best = fmax(best, rate);
        tries++;
    }
    return best;
}

static LinkFigures measure_pair(Tester *tester, int partner)
{
    double latency = measure_latency(tester, partner);
    bool first = tester->node < partner;
    double rates[] = {measure_rate(tester, partner, first), 0};
    rates[1] = measure_rate(tester, partner, !first);
    return (LinkFigures){rates[!first], latency};
}

static bool needs_a_look(const Tester *tester, const LinkSurvey *survey, int round, int partner)
{
    int looks = tester->looks[round];
    return looks == 0 || (looks < MOST_LOOKS && (survey_link_is_slow(survey, round, tester->node) ||
                                                 survey_link_is_slow(survey, round, partner)));
}

// The first pass takes every pair, and later ones the suspects, whose better figures count. That
// moves the usual figures, so any pass can raise new suspects.
static bool run_pass(Tester *tester, LinkSurvey *survey)
{
    size_t count = (size_t)survey->rounds * (size_t)survey->nodes;
    LinkSurvey fresh = {survey->nodes, survey->rounds,
                        .figures = allocate(count, sizeof(LinkFigures))};
    bool any = false;
    for (int round = 0; round < survey->rounds; round++) {
        int partner = survey_partner(survey, round, tester->node);
        bool mine = partner >= 0 && needs_a_look(tester, survey, round, partner);
        tester->looks[round] += mine;
        any |= !all_true(!mine, tester->comm);
        if (mine)
            *survey_figures(&fresh, round, tester->node) = measure_pair(tester, partner);
        wait_asleep(tester->comm);
    }
    all_reduce(fresh.figures, 2 * (int64_t)count, MPI_DOUBLE, MPI_MAX, tester->comm);
    for (size_t i = 0; i < count; i++) {
        LinkFigures *kept = &survey->figures[i], now = fresh.figures[i];
        if (now.bytes_per_second > 0)
            *kept = (LinkFigures){fmax(kept->bytes_per_second, now.bytes_per_second),
                                  kept->bytes_per_second > 0
                                      ? fmin(kept->latency_seconds, now.latency_seconds)
                                      : now.latency_seconds};
    }
    free(fresh.figures);
    survey_settle(survey);
    return any;
}

static void describe_links(json_t *record, const LinkSurvey *survey, const json_t *nodes)
{
    for (int node = 0; node < survey->nodes; node++) {
        json_t *own = json_array_get(nodes, (size_t)node), *rates = json_array();
        for (int round = 0; round < survey->rounds; round++) {
            int partner = survey_partner(survey, round, node);
            if (partner < 0)
                continue;
            const json_t *other = json_array_get(nodes, (size_t)partner);
            const LinkFigures *figures = survey_figures(survey, round, node);
            bool slow = survey_link_is_slow(survey, round, node);
            json_t *link = json_pack("{si si sO sO sO sO sf sf sb}", "from", node, "to", partner,
                                     "from_rank", get(own, "rank"), "to_rank", get(other, "rank"),
                                     "from_host", get(own, "host"), "to_host", get(other, "host"),
                                     "bytes_per_second", figures->bytes_per_second,
                                     "latency_seconds", figures->latency_seconds, "slow", slow);
            json_array_append_new(get(record, "links"), link);
            if (slow && !survey_node_is_slow(survey, node) && !survey_node_is_slow(survey, partner))
                json_array_append(get(record, "slow_links"), link);
            json_array_append_new(
                rates, json_real(fmin(figures->bytes_per_second,
                                      survey_figures(survey, round, partner)->bytes_per_second)));
        }
        put_figure(own, "bytes_per_second", quantile_of_array(rates, 0.5));
        if (survey_node_is_slow(survey, node))
            json_array_append(get(record, "slow_nodes"), own);
        json_decref(rates);
    }
}

static void survey_links(Job *job, LinkSurvey *survey, MPI_Comm leaders, double seconds)
{
    Tester tester = {.comm = leaders,
                     .seconds = seconds,
                     .pattern = allocate(LONGEST_TIMED, 1),
                     .received = allocate(LONGEST_TIMED, 1),
                     .looks = allocate((size_t)survey->rounds, sizeof(int))};
    MPI_Comm_rank(leaders, &tester.node);
    for (uint64_t i = 0; i < LONGEST_TIMED / sizeof i; i++)
        ((uint64_t *)tester.pattern)[i] = key_mix(1, i);
    survey->figures = allocate((size_t)survey->rounds * (size_t)survey->nodes, sizeof(LinkFigures));
    while (run_pass(&tester, survey))
        continue;
    if (tester.spoilt)
        status_set(&job->status, EXIT_VERIFY,
                   "a link delivered wrong data to host %s; the MPI library or the network is "
                   "faulty there",
                   host_name());
    free(tester.pattern);
    free(tester.received);
    free(tester.looks);
}

void links_test(Job *job, int most_rounds, double seconds)
{
    int count = job->world.nodes.count;
    bool leads = job->world.node_rank == 0;
    LinkSurvey survey = {
        count, count > 1 ? (int)min64(most_rounds, survey_all_rounds(count)) : 0, NULL, {NAN, NAN}};
    region_enter("Links");
    MPI_Comm leaders =
        comm_split(MPI_COMM_WORLD, leads ? 0 : MPI_UNDEFINED, count == job->world.size ? count : 0);
    if (leads && count > 1)
        survey_links(job, &survey, leaders, seconds);
    comm_release(&leaders);
    wait_asleep(MPI_COMM_WORLD);
    region_leave("Links");
    json_t *ranks = job_gather(job, json_pack("{si so sb}", "rank", job->world.rank, "host",
                                              text_json(host_name()), "leads", leads));
    json_t *nodes = json_array(),
           *found = json_pack("{s[] s[] s[]}", "links", "slow_nodes", "slow_links");
    FOR_EACH (rank, ranks) {
        if (json_is_true(get(rank, "leads")))
            json_array_append(nodes, rank);
        json_object_del(rank, "leads");
    }
    if (job->is_root)
        describe_links(found, &survey, nodes);
    json_t *test = member_object(found, "link_test");
    put_count(test, "nodes", count);
    put_count(test, "rounds", survey.rounds);
    put_flag(test, "sampled", count > 1 && survey.rounds < survey_all_rounds(count));
    put_figure(test, "usual_bytes_per_second", survey.usual.bytes_per_second);
    put_figure(test, "usual_latency_seconds", survey.usual.latency_seconds);
    interrupt_lock();
    json_object_update(job->record, found);
    interrupt_unlock();
    json_decref(found);
    json_decref(ranks);
    json_decref(nodes);
    free(survey.figures);
}
