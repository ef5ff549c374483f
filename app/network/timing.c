#include "app/network/timing.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "instrument/base/json.h"
#include "instrument/base/memory.h"
#include "instrument/base/statistics.h"
#include "instrument/base/system_file.h"
#include "instrument/region.h"
#include "kernels/matrix/integers.h"

enum { BYTES_PER_SIZE = 40 << 20 };

void wait_for_the_others(void)
{
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), !done;)
        usleep(500);
}

void check_payload(const Trial *trial, int code, Status *status)
{
    if (!trial_arrived_intact(trial))
        status_set(status, code,
                   "%s of %d bytes on %d ranks delivered wrong data to host %s; the MPI "
                   "library or the network is faulty there",
                   OPERATION_NAMES[trial->operation], trial->bytes, trial->ranks, host_name());
}

// Makes up to `count` calls, in batches between which the ranks agree on the time left. Returns how
// many.
static int64_t call_repeatedly(const Trial *trial, int64_t count, double seconds, double *samples)
{
    bool streams = trial->operation <= SENDRECV || trial->operation == BARRIER;
    double start = clock_now();
    int64_t done = 0;
    for (int64_t batch = 1; batch > 0;) {
        for (int64_t end = done + batch, first = done; done < end; done++) {
            if (!streams || done == first)
                all_barrier(trial->comm);
            double begin = clock_now();
            trial_call(trial);
            samples[done] = (clock_now() - begin) / (trial->operation == PINGPONG ? 2 : 1);
        }
        double elapsed = all_reduce_figure(clock_now() - start, MPI_MAX, trial->comm);
        batch = (int64_t)fmin((double)min64(count - done, 4 * done),
                              (seconds / elapsed - 1) * (double)done);
    }
    return done;
}

static json_t *describe_row(const Trial *trial, double *samples, int64_t count)
{
    json_t *row = json_object();
    double mean = 0;
    for (int64_t i = 0; i < count; i++)
        mean += samples[i] / (double)count;
    Tally means = {.min = all_reduce_figure(mean, MPI_MIN, trial->comm),
                   .max = all_reduce_figure(mean, MPI_MAX, trial->comm),
                   .count = trial->ranks};
    means.sum = all_reduce_figure(mean, MPI_SUM, trial->comm);
    // A call is over when its last rank is, except that only rank 0 sees a whole round trip.
    if (trial->operation == PINGPONG) {
        all_broadcast(samples, (int)(count * (int64_t)sizeof *samples), 0, trial->comm);
        all_broadcast(&mean, sizeof mean, 0, trial->comm);
        means = (Tally){.min = mean, .max = mean, .sum = mean, .count = 1};
    } else {
        all_reduce(samples, count, MPI_DOUBLE, MPI_MAX, trial->comm);
    }
    sort_figures(samples, (size_t)count);
    put_whole(row, "bytes", trial->operation == BARRIER ? NAN : (double)trial->bytes);
    put_count(row, "repetitions", count);
    put_figure(row, "min_seconds", means.min);
    put_figure(row, "max_seconds", means.max);
    put_figure(row, "mean_seconds", tally_mean(&means));
    put_figure(row, "median_seconds", quantile_of_sorted(samples, (size_t)count, 0.5));
    put_figure(row, "p25_seconds", quantile_of_sorted(samples, (size_t)count, 0.25));
    put_figure(row, "p75_seconds", quantile_of_sorted(samples, (size_t)count, 0.75));
    put_figure(row, "p99_seconds", quantile_of_sorted(samples, (size_t)count, 0.99));
    put_figure(row, "megabytes_per_second",
               trial->operation == BARRIER
                   ? NAN
                   : (trial->operation == SENDRECV ? 2.0 : 1.0) * trial->bytes / means.max / 1e6);
    return row;
}

json_t *time_operation(Operation operation, MPI_Comm comm, int64_t bytes, int64_t iterations,
                       double seconds, Status *status)
{
    Trial trial;
    json_t *row = NULL;
    int64_t count = clamp64(BYTES_PER_SIZE / max64(bytes, 1), 1, iterations);
    double *samples = allocate((size_t)count, sizeof *samples);
    if (trial_create(&trial, operation, comm, bytes)) {
        call_repeatedly(&trial, max64(1, count / 10), seconds / 10, samples);
        trial_forget(&trial);
        count = call_repeatedly(&trial, count, seconds, samples);
        check_payload(&trial, EXIT_VERIFY, status);
    } else {
        status_set(status, EXIT_MACHINE,
                   "out of memory for %s of %lld bytes; lower bench.max_bytes",
                   OPERATION_NAMES[operation], (long long)bytes);
    }
    if (all_true(status->code == 0, comm))
        row = describe_row(&trial, samples, count);
    trial_destroy(&trial);
    free(samples);
    return row;
}
