// time = latency + bytes / bandwidth, measured between rank 0 and one partner.
#include "app/network/timing.h"

#include <math.h>
#include <stdlib.h>

#include "app/job/split.h"
#include "comm/task/toolkit.h"
#include "instrument/base/json.h"
#include "instrument/base/memory.h"
#include "instrument/base/statistics.h"
#include "instrument/base/text.h"
#include "instrument/region.h"

static const int64_t SIZES[] = {8, 256 << 10, 1 << 20, 2 << 20, 4 << 20};
static const double SECONDS_PER_SIZE = 0.25;

// The latency is the time of the smallest size, and the bandwidth the least-squares line through
// it.
static void fit_line(Job *job, const char *operation, MPI_Comm pair, double *latency,
                     double *bandwidth)
{
    // The fit is for multiplies, whose panels are on huge pages.
    Method method = {pair,
                     pair,
                     200,
                     fmin(SECONDS_PER_SIZE, job->config->bench.seconds),
                     {.huge_pages = true},
                     job->placement.oversubscribed};
    double squares = 0, products = 0;
    for (int i = 0; i < COUNT_OF(SIZES) && all_true(job->status.code == 0, pair); i++) {
        json_t *row = time_operation(operation_named(operation), SIZES[i], &method, &job->status);
        double seconds = get_figure(row, "median_seconds");
        json_decref(row);
        *latency = i == 0 ? seconds : *latency;
        squares += (double)SIZES[i] * (double)SIZES[i];
        products += (double)SIZES[i] * (seconds - *latency);
    }
    *bandwidth = products > 0 ? squares / products : NAN;
}

// Many short messages each way at once, as a multiply sends them on a slow link. The median rate.
static double fit_stream(MPI_Comm pair)
{
    enum { MESSAGES = 64, ROUNDS = 5 };
    char *memory = allocate(2 * MESSAGES, EAGER_BYTES);
    double seconds[ROUNDS];
    int rank;
    MPI_Comm_rank(pair, &rank);
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Request requests[2 * MESSAGES];
        all_barrier(pair);
        double begin = clock_now();
        for (int i = 0; i < MESSAGES; i++)
            MPI_Irecv(memory + i * EAGER_BYTES, EAGER_BYTES, MPI_BYTE, !rank, 0, pair,
                      &requests[i]);
        for (int i = MESSAGES; i < 2 * MESSAGES; i++)
            MPI_Isend(memory + i * EAGER_BYTES, EAGER_BYTES, MPI_BYTE, !rank, 0, pair,
                      &requests[i]);
        for (int i = 0; i < 2 * MESSAGES; i++)
            wait_for(&requests[i]);
        seconds[round] = all_reduce_figure(clock_now() - begin, MPI_MAX, pair);
    }
    free(memory);
    sort_figures(seconds, ROUNDS);
    return MESSAGES * EAGER_BYTES / quantile_of_sorted(seconds, ROUNDS, 0.5);
}

static json_t *fit_link(Job *job, bool same_node)
{
    const World *world = &job->world;
    bool suits = world->rank > 0 && (world->node_id == 0) == same_node;
    double partner =
        all_reduce_figure(suits ? (double)world->rank : INFINITY, MPI_MIN, MPI_COMM_WORLD);
    if (isinf(partner))
        return NULL;
    json_t *link = json_object();
    MPI_Comm pair =
        comm_split(MPI_COMM_WORLD, job->is_root || world->rank == partner ? 0 : MPI_UNDEFINED, 0);
    double latency = NAN, exchange_latency = NAN, bandwidth = NAN, exchange_bandwidth = NAN,
           stream_bandwidth = NAN, core_cost = NAN;
    if (pair != MPI_COMM_NULL) {
        fit_line(job, "PingPong", pair, &latency, &bandwidth);
        fit_line(job, "Sendrecv", pair, &exchange_latency, &exchange_bandwidth);
        stream_bandwidth = fit_stream(pair);
        // Within a node, all of a transfer is the core's own work.
        if (!same_node)
            core_cost = measure_core_cost(pair, SIZES[COUNT_OF(SIZES) - 1],
                                          fmin(1, job->config->bench.seconds));
    }
    comm_release(&pair);
    wait_asleep(MPI_COMM_WORLD);
    put_whole(link, "partner_rank", partner);
    put_figure(link, "latency_seconds", latency);
    put_figure(link, "bytes_per_second", bandwidth);
    put_figure(link, "exchange_bytes_per_second", exchange_bandwidth);
    put_figure(link, "stream_bytes_per_second", stream_bandwidth);
    put_figure(link, "core_seconds_per_byte", core_cost);
    return link;
}

json_t *fit_machine(Job *job)
{
    json_t *fit = json_object();
    put(fit, "within_node", fit_link(job, true));
    put(fit, "between_nodes", fit_link(job, false));
    put_count(fit, "ranks_per_node", job->world.largest_node);
    // All ranks at once, as in a multiply, which then goes at the pace of the slowest.
    put_figure(fit, "kernel_gflops",
               all_reduce_figure(kernel_rate(0.3), MPI_MIN, MPI_COMM_WORLD) / 1e9);
    return fit;
}
