#include "app/run/phase.h"

#include <math.h>

#include "instrument/base/json.h"
#include "instrument/base/statistics.h"
#include "instrument/base/text.h"
#include "instrument/region.h"

static const char *const PHASES[] = {"sequential", "root_wait", "populate", "spread", "setup",
                                     "multiply",   "gather",    "verify",   "write"};

static void put_phase(json_t *record, const char *name, double min, double mean, double max)
{
    json_t *phase = member_object(member_object(record, "phases"), name);
    put_figure(phase, "seconds", max);
    put_figure(phase, "min", min);
    put_figure(phase, "mean", mean);
    put_figure(phase, "max", max);
}

void phase_record(Job *job, const char *name, double seconds)
{
    bool counts = !isnan(seconds);
    double extremes[2] = {counts ? seconds : -INFINITY, counts ? -seconds : -INFINITY};
    double sums[2] = {counts ? seconds : 0, counts};
    all_reduce(extremes, 2, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    all_reduce(sums, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    Tally tally = {.min = -extremes[1], .max = extremes[0], .sum = sums[0], .count = (int)sums[1]};
    put_phase(job->record, name, tally.min, tally_mean(&tally), tally.max);
}

Phase phase_begin(const char *name)
{
    region_enter(name);
    return (Phase){name, clock_now()};
}

void phase_end(Job *job, Phase phase, bool took_part)
{
    phase_record(job, phase.name, took_part ? clock_now() - phase.begin : NAN);
    region_leave(phase.name);
}

void phases_outline(json_t *record)
{
    for (int i = 0; i < COUNT_OF(PHASES); i++)
        put_phase(record, PHASES[i], NAN, NAN, NAN);
}
