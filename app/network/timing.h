// Times MPI operations as the Intel MPI Benchmarks do. Everything here is collective.
#ifndef APP_NETWORK_TIMING_H
#define APP_NETWORK_TIMING_H

#include "app/job/job.h"
#include "app/network/trial.h"

typedef struct {
    MPI_Comm group; // where the operation runs
    MPI_Comm all;   // the groups that run it at once
    int64_t iterations;
    double seconds;
    Buffering buffering;
    bool oversubscribed;
} Method;

// A row of a table, on every rank of the groups; or NULL, when some rank has set its status.
json_t *time_operation(const Operation *operation, int64_t bytes, const Method *method,
                       Status *status);
// A barrier, in which ranks with no part in a measurement do not disturb it.
void wait_asleep(MPI_Comm comm);

// overlap.c. How much of a nonblocking allgather hides behind work, with and without polling.
json_t *measure_overlap(int64_t bytes, double seconds, Status *status);
// The core time that each byte of an overlapped exchange takes from the work, or NaN. Collective.
double measure_core_cost(MPI_Comm pair, int64_t bytes, double seconds);

// fit.c. Latency and bandwidth within and between nodes, and the kernel's rate.
json_t *fit_machine(Job *job);

#endif
