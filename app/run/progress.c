#include "app/run/progress.h"

#include <math.h>
#include <stdio.h>

#include "instrument/base/text.h"
#include "instrument/region.h"

void progress_start(Progress *progress, double total_flops, double least_seconds,
                    double quiet_seconds)
{
    double now = clock_now();
    *progress = (Progress){total_flops, 0, now, now + quiet_seconds, least_seconds, NAN};
}

void progress_add(Progress *progress, double flops)
{
    double now = clock_now();
    progress->done += flops;
    if (now < progress->next_report || progress->done <= 0 || progress->total <= 0)
        return;
    double share = fmin(1, progress->done / progress->total), elapsed = now - progress->begin;
    bool by_time = isfinite(progress->least_seconds);
    share = by_time ? fmin(share, elapsed / progress->least_seconds) : share;
    fprintf(stderr, "gridmul: multiplying, %.0f%% done, about %.0f s left%s\n", 100 * share,
            ceil(elapsed / share - elapsed),
            by_time && progress->gflops > 0 ? label(", at %.4g GFlop/s", progress->gflops).text
                                            : "");
    // Less often as the run goes on, so that a day's log stays short.
    progress->next_report = now + fmax(2, elapsed / 5);
}

void progress_finish(Progress *progress, double done_flops, double gflops)
{
    progress->done = done_flops;
    progress->gflops = gflops;
    progress_add(progress, 0);
}
