#include "app/network/timing.h"

#include <math.h>

#include "instrument/base/json.h"
#include "instrument/base/statistics.h"
#include "instrument/region.h"

enum { ROUNDS = 15, TURNS_PER_SLICE = 4000 };
typedef enum { TRANSFER_ALONE, WORK_ALONE, TOGETHER, TOGETHER_POLLING, MODES } Mode;

// A fixed amount of work. Waiting on a clock would go on while MPI had the core, and overstate.
static void work_slice(void)
{
    volatile double value = 1;
    for (int turn = 0; turn < TURNS_PER_SLICE; turn++)
        value = value * 0.5 + 1;
}

static double time_mode(const Trial *trial, Mode mode, int64_t slices)
{
    MPI_Request request = MPI_REQUEST_NULL;
    int done;
    all_barrier(trial->with.comm);
    double begin = clock_now();
    if (mode != WORK_ALONE)
        MPI_Iallgather(trial->sent.data, trial->bytes, MPI_BYTE, trial->received.data, trial->bytes,
                       MPI_BYTE, trial->with.comm, &request);
    for (int64_t slice = 0; slice < slices && mode != TRANSFER_ALONE; slice++) {
        work_slice();
        if (mode == TOGETHER_POLLING)
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    }
    wait_for(&request);
    return all_reduce_figure(clock_now() - begin, MPI_MAX, trial->with.comm);
}

static json_t *compare_modes(const Trial *trial, double seconds)
{
    double samples[MODES][ROUNDS], medians[MODES], spent = 0;
    size_t rounds = 0;
    time_mode(trial, TRANSFER_ALONE, 0);
    double transfer = time_mode(trial, TRANSFER_ALONE, 0),
           slice = time_mode(trial, WORK_ALONE, 16) / 16;
    for (; rounds < ROUNDS && spent < seconds; rounds++)
        for (int mode = 0; mode < MODES; mode++)
            spent += samples[mode][rounds] =
                time_mode(trial, mode, (int64_t)ceil(transfer / slice));
    for (int mode = 0; mode < MODES; mode++) {
        sort_figures(samples[mode], rounds);
        medians[mode] = quantile_of_sorted(samples[mode], rounds, 0.5);
    }
    json_t *overlap = json_object();
    double apart = medians[TRANSFER_ALONE] + medians[WORK_ALONE],
           shorter = fmin(medians[TRANSFER_ALONE], medians[WORK_ALONE]);
    put_count(overlap, "bytes", trial->bytes);
    put_figure(overlap, "transfer_seconds", medians[TRANSFER_ALONE]);
    put_figure(overlap, "work_seconds", medians[WORK_ALONE]);
    put_figure(overlap, "without_polling", fmin(1, fmax(0, (apart - medians[TOGETHER]) / shorter)));
    put_figure(overlap, "with_polling",
               fmin(1, fmax(0, (apart - medians[TOGETHER_POLLING]) / shorter)));
    return overlap;
}

static bool create_allgather(Trial *trial, MPI_Comm comm, int64_t bytes)
{
    return trial_create(trial, operation_named("Allgather"), comm, bytes,
                        (Buffering){.huge_pages = true});
}

json_t *measure_overlap(int64_t bytes, double seconds, Status *status)
{
    Trial trial;
    json_t *overlap = NULL;
    if (create_allgather(&trial, MPI_COMM_WORLD, bytes)) {
        overlap = compare_modes(&trial, seconds);
        trial.calls = 1;
        trial_check(&trial, EXIT_VERIFY, status);
    }
    trial_destroy(&trial);
    return overlap;
}

// Polls as often as a multiply does, and returns how much longer the work took for it.
static double core_time_lost(const Trial *trial, int64_t slices_between_polls, double slice_seconds)
{
    MPI_Request request;
    int64_t slices = 0;
    all_barrier(trial->with.comm);
    double begin = clock_now();
    MPI_Iallgather(trial->sent.data, trial->bytes, MPI_BYTE, trial->received.data, trial->bytes,
                   MPI_BYTE, trial->with.comm, &request);
    for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), !done;)
        for (int64_t end = slices + slices_between_polls; slices < end; slices++)
            work_slice();
    return all_reduce_figure(clock_now() - begin - (double)slices * slice_seconds, MPI_MAX,
                             trial->with.comm);
}

double measure_core_cost(MPI_Comm pair, int64_t bytes, double seconds)
{
    static const double SECONDS_BETWEEN_POLLS = 5e-4;
    Trial trial;
    double lost[ROUNDS], begin = clock_now();
    size_t rounds = 0;
    bool ready = create_allgather(&trial, pair, bytes);
    while (ready && rounds < ROUNDS &&
           (rounds < 3 || all_true(clock_now() - begin < seconds, pair))) {
        double slice = time_mode(&trial, WORK_ALONE, 256) / 256;
        lost[rounds++] =
            core_time_lost(&trial, (int64_t)ceil(SECONDS_BETWEEN_POLLS / slice), slice);
    }
    trial_destroy(&trial);
    sort_figures(lost, rounds);
    return ready ? fmax(0, quantile_of_sorted(lost, rounds, 0.5)) / (double)bytes : NAN;
}
