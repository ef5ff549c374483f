// What the charts of a profile share.
#include "instrument/html/sections.h"

#include <math.h>

void add_time_split(Chart *chart, int category, const json_t *times, double factor)
{
    double mpi = get_figure(times, "mpi_seconds"),
           waiting = get_figure(times, "mpi_imbalance_seconds");
    double openmp = get_figure(times, "openmp_seconds"),
           idle = get_figure(times, "openmp_imbalance_seconds");
    if (isnan(mpi))
        return;
    chart_add(chart, chart_series(chart, "OpenMP work"), category, factor * (openmp - idle));
    // An unfinished job's waits were never matched, but its MPI time is known.
    if (isnan(waiting)) {
        chart_add(chart, chart_series(chart, "MPI"), category, factor * mpi);
    } else {
        chart_add(chart, chart_series(chart, "MPI imbalance"), category, factor * waiting);
        chart_add(chart, chart_series(chart, "MPI transfer"), category, factor * (mpi - waiting));
    }
    chart_add(chart, chart_series(chart, "OpenMP imbalance"), category, factor * idle);
    chart_add(chart, chart_series(chart, "serial"), category,
              factor * get_figure(times, "serial_seconds"));
}

const char *why_no_profile(const json_t *record)
{
    if (!get(record, "profile"))
        return "the run was interrupted before the profile was collected";
    return isnan(get_figure(record, "summary.mpi_seconds")) ? "output.profile was off"
                                                            : "no MPI call of this kind was made";
}
