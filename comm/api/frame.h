// The frame of every collective call: check, agree, make room, run, restore. A routine gives only
// its check and its algorithm, which verifies what it has done.
#ifndef COMM_API_FRAME_H
#define COMM_API_FRAME_H

#include "comm/api/call.h"

// Collective. Returns the same code on every rank.
int call_routine(gridmul_context *context, RoutineId routine, Arguments *arguments);
// Local. Adds what the call would cost to the prediction. The context may be an imagined one.
void call_predict(gridmul_context *context, RoutineId routine, Arguments *arguments,
                  Prediction *prediction);
// For an adapter: the routine's own algorithm.
void call_algorithm(Call *call);

#endif
