#include "instrument/profile/activity.h"

#include <math.h>
#include <string.h>

#include "instrument/base/json.h"
#include "instrument/profile/clocks.h"

enum { SLICES = 256 };

static double covered[LANES][SLICES]; // seconds
static double covered_until[LANES];
static double window_begin, window_end, slice_seconds, slices_per_second;
static bool running;

static void set_slice(double seconds)
{
    slice_seconds = seconds;
    slices_per_second = 1 / seconds;
}

void activity_restart(double now)
{
    memset(covered, 0, sizeof covered);
    covered_until[LANE_MPI] = covered_until[LANE_TRANSFER] = window_begin = now;
    set_slice(1e-6);
    running = true;
}

static void widen_to(double time)
{
    while (time - window_begin >= SLICES * slice_seconds) {
        for (int lane = 0; lane < LANES; lane++)
            for (size_t slice = 0; slice < SLICES; slice++)
                covered[lane][slice] = slice < SLICES / 2
                                           ? covered[lane][2 * slice] + covered[lane][2 * slice + 1]
                                           : 0;
        set_slice(2 * slice_seconds);
    }
}

void activity_freeze(double now)
{
    if (!running)
        return;
    widen_to(now);
    window_end = now;
    running = false;
}

void activity_add(Lane lane, double begin, double end)
{
    // Transfers overlap one another, and the lane shows their union.
    begin = begin > covered_until[lane] ? begin : covered_until[lane];
    if (!running || end <= begin)
        return;
    widen_to(end);
    covered_until[lane] = end;
    for (int slice = (int)((begin - window_begin) * slices_per_second);
         begin < end && slice < SLICES; slice++) {
        double edge = window_begin + (slice + 1) * slice_seconds, until = end < edge ? end : edge;
        covered[lane][slice] += until - begin;
        begin = until;
    }
}

json_t *activity_describe(double now)
{
    static const char *const NAMES[LANES] = {"mpi", "transfer"};
    json_t *activity = json_object();
    if (running)
        widen_to(window_end = now);
    double slices = (window_end - window_begin) * slices_per_second;
    put_figure(activity, "begin_seconds", clocks_shared_time(window_begin));
    put_figure(activity, "seconds", window_end - window_begin);
    put_figure(activity, "slice_seconds", slice_seconds);
    for (int lane = 0; lane < LANES; lane++) {
        char digits[SLICES + 1] = "";
        for (int slice = 0; slice < slices && slice < SLICES; slice++) {
            double share = covered[lane][slice] * slices_per_second / fmin(1, slices - slice);
            digits[slice] = (char)('0' + lround(9 * fmin(1, fmax(0, share))));
        }
        put_text(activity, NAMES[lane], digits);
    }
    return activity;
}
