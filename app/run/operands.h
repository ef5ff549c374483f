// A run's matrices, and the phases that fill, move and store them. Each phase is collective, and
// returns false on every rank when any has failed.
#ifndef APP_RUN_OPERANDS_H
#define APP_RUN_OPERANDS_H

#include "app/run/multiplier.h"

typedef struct {
    OwnedMatrix whole[OPERANDS]; // on the root
    OwnedMatrix mine[OPERANDS], initial_a, initial_c;
} Operands;

bool operands_populate(Operands *operands, Job *job, const Planning *planning);
bool operands_time_sequential(Operands *operands, Job *job, const Planning *planning);
bool operands_spread(Operands *operands, Job *job, const RunPlan *plan,
                     const Multiplier *multiplier);
// Allocates the results and the library's workspace. It may have to change the plan's transport.
bool operands_set_up(Operands *operands, Job *job, RunPlan *plan, const Multiplier *multiplier);
// These two are local. A repetition must find C as it was at first, or in place a copy of B, and A
// where the last one left its factors.
void operands_restore_c(Operands *operands, const Job *job, const RunPlan *plan);
void operands_restore_a(Operands *operands, const Job *job, const RunPlan *plan);
bool operands_gather(Operands *operands, Job *job, const RunPlan *plan,
                     const Multiplier *multiplier);
bool operands_write_result(const Operands *operands, Job *job, const RunPlan *plan);
void operands_free(Operands *operands);

#endif
