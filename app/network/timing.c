#include "app/network/timing.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "comm/task/toolkit.h"
#include "instrument/base/json.h"
#include "instrument/base/memory.h"
#include "instrument/base/statistics.h"
#include "instrument/region.h"

enum { BYTES_PER_SIZE = 40 << 20 };

void wait_asleep(MPI_Comm comm)
{
    MPI_Request request;
    MPI_Ibarrier(comm, &request);
    for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), !done;)
        usleep(500);
}

// MPI's own barrier lets the ranks go closest together, but spins.
static void line_up(MPI_Comm comm, const Method *method)
{
    if (method->oversubscribed)
        all_barrier(comm);
    else
        MPI_Barrier(comm);
}

// Makes up to `count` calls, in batches between which the ranks agree on the time left. Returns how
// many.
static int64_t call_repeatedly(Trial *trial, const Method *method, int64_t count, double seconds,
                               double *samples)
{
    unsigned traits = trial->operation->traits;
    double start = clock_now();
    int64_t done = 0;
    for (int64_t batch = 1; batch > 0;) {
        line_up(method->all, method);
        double begin = clock_now();
        for (int64_t end = done + batch; done < end; done++) {
            if (!(traits & BACK_TO_BACK)) {
                line_up(method->group, method);
                begin = clock_now();
            }
            trial_call(trial);
            double now = clock_now();
            samples[done] = (now - begin) / (traits & ROUND_TRIP ? 2 : 1);
            begin = now;
        }
        double elapsed = all_reduce_figure(clock_now() - start, MPI_MAX, method->all);
        batch = (int64_t)fmin((double)min64(count - done, 4 * done),
                              (seconds / elapsed - 1) * (double)done);
    }
    return done;
}

static void put_rates(json_t *row, const Trial *trial, double seconds)
{
    const Operation *operation = trial->operation;
    int pairs = trial->with.ranks / 2;
    double messages =
        operation->rate_factor * (operation->traits & IN_WINDOWS ? WINDOW * pairs : 1);
    put_figure(row, "megabytes_per_second",
               messages > 0 ? messages * trial->bytes / seconds / 1e6 : NAN);
    if (operation->traits & IN_WINDOWS)
        put_figure(row, "messages_per_second", messages / seconds);
}

static json_t *describe_row(const Trial *trial, const Method *method, double *samples,
                            int64_t count)
{
    json_t *row = json_object();
    Tally means = {0};
    double mean = 0;
    // A call is over when its last rank is, except that only rank 0 sees a whole round trip.
    if (trial->operation->traits & ROUND_TRIP)
        all_broadcast(samples, (int)(count * (int64_t)sizeof *samples), 0, method->group);
    for (int64_t i = 0; i < count; i++)
        mean += samples[i] / (double)count;
    means.min = all_reduce_figure(mean, MPI_MIN, method->all);
    means.max = all_reduce_figure(mean, MPI_MAX, method->all);
    means.sum = all_reduce_figure(mean, MPI_SUM, method->all);
    MPI_Comm_size(method->all, &means.count);
    all_reduce(samples, count, MPI_DOUBLE, MPI_MAX, method->all);
    sort_figures(samples, (size_t)count);
    put_whole(row, "bytes", trial->operation->sent == NO_MESSAGE ? NAN : (double)trial->bytes);
    put_count(row, "repetitions", count);
    put_figure(row, "min_seconds", means.min);
    put_figure(row, "max_seconds", means.max);
    put_figure(row, "mean_seconds", tally_mean(&means));
    put_figure(row, "median_seconds", quantile_of_sorted(samples, (size_t)count, 0.5));
    put_figure(row, "p25_seconds", quantile_of_sorted(samples, (size_t)count, 0.25));
    put_figure(row, "p75_seconds", quantile_of_sorted(samples, (size_t)count, 0.75));
    put_figure(row, "p99_seconds", quantile_of_sorted(samples, (size_t)count, 0.99));
    put_rates(row, trial, means.max);
    return row;
}

json_t *time_operation(const Operation *operation, int64_t bytes, const Method *method,
                       Status *status)
{
    Trial trial;
    json_t *row = NULL;
    int64_t count = clamp64(BYTES_PER_SIZE / max64(bytes, 1), 1, method->iterations);
    double *samples = allocate((size_t)count, sizeof *samples);
    if (all_true(trial_create(&trial, operation, method->group, bytes, method->buffering),
                 method->all)) {
        // Like IMB, it warms up with as many calls as it times.
        call_repeatedly(&trial, method, count, method->seconds / 10, samples);
        trial_forget(&trial);
        count = call_repeatedly(&trial, method, count, method->seconds, samples);
        trial_check(&trial, EXIT_VERIFY, status);
    } else {
        status_set(status, EXIT_MACHINE,
                   "out of memory for %s of %lld bytes; lower bench.max_bytes", operation->name,
                   (long long)bytes);
    }
    if (all_true(status->code == 0, method->all))
        row = describe_row(&trial, method, samples, count);
    trial_destroy(&trial);
    free(samples);
    return row;
}
