#include "instrument/record/shares.h"

#include "instrument/base/json.h"

const TimeShare TIME_SHARES[SHARES] = {
    {"mpi", "mpi_seconds", "MPI time", 0, 0.05, 0.15},
    {"mpi_imbalance", "mpi_imbalance_seconds", "MPI imbalance", 1, 0.03, 0.10},
    {"computation", "computation_seconds", "Computation time", 0, 0.50, 0.85},
    {"openmp", "openmp_seconds", "OpenMP time", 1, 0.25, 0.75},
    {"openmp_imbalance", "openmp_imbalance_seconds", "OpenMP imbalance", 2, 0.03, 0.10},
    {"serial", "serial_seconds", "Serial time", 1, 0.05, 0.15},
    {"io", "io_seconds", "File I/O", 0, 0.05, 0.15},
    {"off_cpu", "off_cpu_seconds", "Off the CPU", 0, 0.05, 0.25},
};

json_t *judged_times(const json_t *record, json_t *rank)
{
    const char *focus = get_text(record, "profile.focus");
    FOR_EACH (region, get(rank, "regions"))
        if (text_is(region, "name", focus))
            return region;
    return rank;
}
