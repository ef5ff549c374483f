// A coarse timeline of fixed size, which every record carries: for each slice of time, how much
// of it this rank spent in MPI, and how much of it had a panel in flight.
#ifndef INSTRUMENT_PROFILE_ACTIVITY_H
#define INSTRUMENT_PROFILE_ACTIVITY_H

#include <jansson.h>

typedef enum { LANE_MPI, LANE_TRANSFER, LANES } Lane;

void activity_restart(double now);
void activity_freeze(double now);
void activity_add(Lane lane, double begin, double end);
// Each lane is a string with a digit for each slice, from 0 for none of it to 9 for all.
json_t *activity_describe(double now);

#endif
